"""The closed vocabulary of feature tags: what an implementation may declare that it lacks."""

from __future__ import annotations

from typing import Iterable

TIERS = ("core", "extended", "exotic")

_CORE_DTYPES = "float16 float32 float64 bfloat16 int8 int16 int32 int64 uint8 bool"
_EXTENDED_DTYPES = (
    "complex64 complex128 complex32 bcomplex32 uint16 uint32 uint64 "
    "float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu float4_e2m1fn_x2 "
    "bits8 bits16 bits1x8 bits2x4 bits4x2 qint8 quint8 qint32 quint4x2 quint2x4"
)


def _dtypes(names: str) -> dict[str, str]:
    return {name: f"A tensor or storage of dtype {name}." for name in names.split()}


_BY_TIER = {
    "core": {
        **_dtypes(_CORE_DTYPES),
        "zip": "The ZIP container, the default from torch 1.6.",
        "protocol-2": "Pickle protocol 2, the default.",
        "ordered-dict": "An OrderedDict, such as a state_dict.",
        "bare-tensor": "The saved object is a tensor, not a container.",
        "nested-containers": "A tensor more than one container deep.",
        "sequences": "A tensor reached through a list or a tuple.",
        "integer-keys": "A tensor reached through an integer key.",
        "plain-values": "None, bools, ints, floats or strings beside the tensors.",
        "big-ints": "An integer outside 32 bits.",
        "non-ascii": "A string or a record name that is not ASCII.",
        "offset": "A tensor that covers only part of its storage, or starts inside it.",
        "strided": "A tensor whose strides are not the row-major ones of its shape.",
        "overlapping": "A tensor that shows a stored element twice, as with a zero stride.",
        "shared-storage": "Several tensors on one storage.",
        "shared-objects": "One tensor or container at several paths.",
        "rank-zero": "A tensor with no dimensions.",
        "high-rank": "A tensor with more than four dimensions.",
        "empty": "A tensor with no elements.",
        "parameter": "An nn.Parameter.",
        "device": "A storage saved from a device other than the CPU.",
    },
    "extended": {
        **_dtypes(_EXTENDED_DTYPES),
        "legacy": "The container without ZIP, the default before torch 1.6.",
        "zip64": "Sizes, offsets or counts that only the zip64 fields hold.",
        "large": "A file over 4 GiB; made on demand.",
        "cycles": "An object that contains itself.",
        "sets": "A set or a frozenset.",
        "bytes": "A bytes or a bytearray.",
        "surrogates": "A string with a lone surrogate, which is not valid UTF-8.",
        "other-keys": "A mapping key that is neither a string nor an integer.",
        "other-mappings": "A defaultdict, a Counter or another subclass of dict.",
        "torch-values": "A torch.Size, device, dtype, layout or quantisation scheme as a value.",
        "numpy": "A numpy array, scalar or dtype.",
        "modules": "A whole nn.Module.",
        "objects": "An instance of any other class, or a class or function itself.",
        "conj": "A tensor with the conjugate bit.",
        "neg": "A tensor with the negative bit.",
        "attributes": "A tensor or Parameter with Python attributes.",
        "subclass": "An instance of a Tensor subclass.",
        "wrapper-subclass": "A Tensor subclass whose data lives in its attributes.",
        "bare-storage": "A storage as a value, outside any tensor.",
        "cpu-copy": "A tensor from a device without storages, such as XLA, saved as a CPU copy.",
        "meta": "A tensor on the meta device, which has no data.",
        "sparse": "A sparse tensor of any layout.",
        "quantized": "A quantised tensor.",
        "nested-tensor": "A nested tensor, strided or jagged.",
    },
    "exotic": {
        "protocol-0": "Pickle protocol 0, which torch writes but cannot load.",
        "protocol-1": "Pickle protocol 1.",
        "protocol-3": "Pickle protocol 3.",
        "protocol-4": "Pickle protocol 4.",
        "protocol-5": "Pickle protocol 5.",
        "python2": "The byte strings of Python 2.",
        "unusual-pickle": "Legal opcodes or encodings that torch's pickler would not choose.",
        "old-rebuild": "The forms of torch 0.4 and before: _rebuild_tensor, or None for hooks.",
        "storage-views": "A storage that is a window on another, as in torch 0.4 and before.",
        "big-endian": "Storage data in big-endian order.",
        "deflate": "A compressed record.",
        "no-crc": "CRC fields left at zero.",
        "alignment": "A storage alignment other than 64.",
        "skip-data": "Storages that were saved without their data, and read as zeros.",
        "rezipped": "A ZIP layout other than torch's: order, padding, headers or extra records.",
        "unknown-classes": "A class that neither torch, numpy nor Python itself has.",
        "silent-damage": "Damage that torch.load itself does not notice.",
    },
}

FEATURES = [
    {"name": name, "tier": tier, "meaning": meaning}
    for tier, meanings in _BY_TIER.items()
    for name, meaning in meanings.items()
]
_TIER_OF = {feature["name"]: feature["tier"] for feature in FEATURES}


def tier_of(features: Iterable[str], at_least: str = "core") -> str:
    """The highest tier among the features. An unknown one is a KeyError."""
    return max([at_least, *(_TIER_OF[name] for name in features)], key=TIERS.index)
