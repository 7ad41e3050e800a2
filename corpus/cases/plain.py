"""Each feature by itself, in the plainest carrier. A case here has the name of its feature."""

from typing import Any

from conformance.corpus.generator.archive import DEFLATE
from conformance.corpus.generator.assembly import storage
from conformance.corpus.generator.case import Edit, Topic, carrier, flanked
from conformance.corpus.generator.edits import (
    altered,
    big_endian,
    replace,
    respell,
    rezip,
)
from corpus.cases.common import SIX, SIX_ASSEMBLED, value_is

topic = Topic("plain", rules="tensor.arguments")
TWELVE = "torch.arange(11., 23.)"
UNKNOWN = "The class lives in the script that saved the file."

topic.carried(
    "carrier",
    SIX,
    "Cannot read the plainest file: three float32 vectors in a dict.",
    rules="tensor.arguments pickle.containers storage.persistent-id record.pickle",
)

# Tensors
NUMBERS = (
    "float16 float64 bfloat16 int8 int16 int32 int64 uint8 complex64 complex128 uint16 uint32 "
    "uint64 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu"
)
PACKED = "complex32 bcomplex32 float4_e2m1fn_x2 bits8 bits16 bits1x8 bits2x4 bits4x2"
QUANTISED = "qint8 quint8 qint32 quint4x2 quint2x4"
for dtype in NUMBERS.split():
    topic.carried(
        dtype,
        f"torch.tensor([1, 2, 4, 16, 64, 8]).to(torch.{dtype})",
        f"Leaves out a {dtype} tensor, or takes it for another dtype.",
        rules="storage.class tensor.dtype",
    )
for dtype in PACKED.split():
    topic.carried(
        dtype,
        f"torch.arange(11, 23, dtype=torch.uint8).view(torch.{dtype})",
        f"Leaves out a {dtype} tensor, or takes it for another dtype.",
        rules="tensor.dtype",
    )
for dtype in QUANTISED.split():
    topic.carried(
        dtype,
        f"torch.quantize_per_tensor(torch.tensor([1., 2., 3., 1.]), 1., 0, torch.{dtype})",
        f"Stops at a {dtype} tensor, or loses the tensor after it.",
        rules="tensor.quantized storage.class",
    )

for name, value, what, rules in (
    ("bool", "torch.tensor([True, False, False, True, True])", "a bool tensor", "storage.class"),
    ("offset", f"{TWELVE}[4:8]", "a slice", "tensor.offset"),
    ("strided", f"{TWELVE}.reshape(3, 4).t()", "a transposed matrix", "tensor.strides"),
    ("overlapping", f"{SIX}.expand(2, 6)", "an expanded tensor", "tensor.strides"),
    ("rank-zero", "torch.tensor(11.)", "a scalar", "tensor.arguments"),
    ("high-rank", f"{TWELVE}.reshape(2, 1, 3, 1, 2)", "a tensor of rank 5", "tensor.arguments"),
    ("empty", "torch.zeros(0)", "a tensor with no elements", "tensor.bounds"),
    ("parameter", f"nn.Parameter({SIX})", "a Parameter", "tensor.parameter"),
    ("conj", "torch.tensor([11 + 12j, 13 - 14j]).conj()", "a conjugate", "tensor.math-bits"),
    ("neg", f"torch._neg_view({SIX})", "a tensor with the negative bit", "tensor.math-bits"),
    ("attributes", f"t = {SIX}\nt.note = ()\nt", "a tensor with an attribute", "tensor.subclass"),
    ("subclass", f"{SIX}.as_subclass(nn.Buffer)", "a tensor of a subclass", "tensor.subclass"),
    ("nested-containers", f"{{'w': {SIX}}}", "a tensor in an inner dict", "pickle.containers"),
    ("sequences", f"[{SIX}]", "a tensor in a list", "pickle.containers"),
):
    topic.carried(name, value, f"Leaves out {what}, or misreads it.", rules=rules)

# Values that need no row
for name, value, what, rules in (
    ("plain-values", "7", "an integer", "pickle.int"),
    ("big-ints", "2**40", "an integer of 41 bits", "pickle.int"),
    ("cycles", "items = []\nitems.append(items)\nitems", "a list in itself", "pickle.identity"),
    ("surrogates", r"'\ud800'", "a string with a lone surrogate", "pickle.str"),
    ("sets", "set()", "a set", "pickle.containers"),
    ("bytes", "b'abc'", "a bytes value", "pickle.bytes"),
    ("torch-values", "torch.float16", "a dtype that is a value", "pickle.global"),
    ("numpy", "np.arange(11, 17, dtype=np.float32)", "a numpy array", "pickle.reduce pickle.build"),
    ("modules", "nn.Identity()", "a module", "pickle.no-execution pickle.build"),
    ("objects", "argparse.Namespace()", "an object", "pickle.no-execution pickle.reduce"),
    ("bare-storage", f"{SIX}.storage()", "a storage that is a value", "storage.persistent-id"),
    ("meta", "torch.empty(6, device='meta')", "a meta tensor", "tensor.meta"),
    ("sparse", "torch.tensor([0., 11., 12.]).to_sparse()", "a sparse tensor", "tensor.sparse"),
    (
        "quantized",
        f"torch.quantize_per_tensor({SIX}, 0.5, 3, torch.qint8)",
        "a quantised tensor",
        "tensor.quantized",
    ),
    ("nested-tensor", f"torch.nested.nested_tensor([{SIX}])", "a nested tensor", "tensor.nested"),
    (
        "wrapper-subclass",
        f"torch.masked.masked_tensor({SIX}, {SIX} > 12)",
        "a wrapper subclass",
        "tensor.subclass",
    ),
):
    topic.carried(
        name,
        value,
        f"Stops at {what}, or loses the tensor after it.",
        rules=rules,
    )
topic.carried(
    "unknown-classes",
    "class Config: pass\nConfig()",
    "Stops at a class that it does not know, and reports the tensors so far.",
    fault=UNKNOWN,
    rules="pickle.no-execution",
)

# Keys and mappings
for name, key, what, rules in (
    ("integer-keys", "7", "an integer key", "pickle.containers"),
    ("non-ascii", r"'\xe9'", "a key that is not ASCII", "pickle.str"),
):
    topic.carried(name, SIX, f"Drops or changes {what}.", key=key, rules=rules)
topic.carried(
    "other-keys", "()", "Stops at a key that is a tuple.", key="()", rules="pickle.containers"
)
for name, mapping in (("ordered-dict", "OrderedDict("), ("other-mappings", "defaultdict(None, ")):
    topic.valid(
        name,
        f"collections.{mapping}{carrier(SIX)})",
        "Cannot fill a mapping that REDUCE made.",
        rules="pickle.reduce pickle.containers",
    )
topic.valid(
    "shared-storage",
    flanked(f"base = {SIX}\n'x': base, 'y': base.view(6)"),
    "Reads a storage only once, or drops its second tensor.",
    rules="storage.sharing",
)
topic.valid(
    "shared-objects",
    flanked(f"t = {SIX}\n'x': t, 'y': t"),
    "Drops a tensor that comes from the memo.",
    rules="pickle.memo pickle.identity",
)


# Options of torch.save
def saved(name: str, catches: str, rules: str, **options: Any) -> None:
    topic.carried(name, SIX, catches, rules=rules, **options)


saved("device", "Accepts the location cpu alone.", "storage.location", location="cuda:0")
saved("legacy", "Knows the ZIP container alone.", "legacy.header legacy.data", legacy=True)
saved("no-crc", "Checks a CRC field of 0.", "zip.crc", crc=False)
saved("alignment", "Assumes an alignment of 64.", "zip.alignment zip.data-offset", alignment=256)
saved("skip-data", "Refuses storages that are holes.", "zip.crc", skip_data=True)
for protocol in (1, 3, 4, 5):
    saved(
        f"protocol-{protocol}",
        f"Lacks protocol {protocol}, or an opcode that it uses for a tensor.",
        "pickle.protocol",
        protocol=protocol,
    )
saved(
    "protocol-0",
    "Misreads the line that PERSID gives.",
    "pickle.protocol storage.persistent-id",
    protocol=0,
    fault="The persistent id is the text of a tuple, which torch.load cannot use.",
)


# Files that torch 2.14 does not write here
def edited(name: str, catches: str, rules: str, *edits: Edit, also: str = "", **more: Any) -> None:
    topic.carried(name, SIX, catches, *edits, rules=rules, features=f"{name} {also}", **more)


edited("big-endian", "Ignores the byteorder record.", "record.byteorder", big_endian(4, 4, 4))
edited(
    "rezipped",
    "Assumes that data is aligned.",
    "zip.data-offset",
    rezip("it was packed without padding", padding=False),
)
edited(
    "deflate",
    "Leaves out a compressed storage, or returns its compressed bytes.",
    "zip.stored",
    rezip("data/1 was deflated", altered("data/1", method=DEFLATE)),
    also="rezipped",
)
edited(
    "zip64",
    "Ignores the zip64 extra field.",
    "zip.zip64",
    rezip("the sizes were moved into zip64 fields", zip64_sizes=True),
    also="rezipped",
)
edited(
    "silent-damage",
    "Leaves out a storage whose CRC fails, and goes on.",
    "zip.crc",
    rezip("the CRC of data/1 was changed", altered("data/1", crc=0x12345678)),
    also="rezipped",
    fault="The CRC of data/1 is not that of its bytes, which are intact.",
)
edited(
    "unusual-pickle",
    "Expects the shortest opcode for each integer.",
    "pickle.int",
    respell({"BININT1": "BININT2 {}"}),
)
edited(
    "python2",
    "Takes a Python 2 string for bytes.",
    "pickle.python2",
    respell({"BINUNICODE": "SHORT_BINSTRING {!r}"}),
    also="unusual-pickle",
)
edited(
    "old-rebuild",
    "Leaves out a tensor that _rebuild_tensor makes.",
    "tensor.arguments",
    value_is(
        f"GLOBAL 'torch._utils _rebuild_tensor'; MARK; {storage('1', 6)}; BININT1 0; "
        "BININT1 6; TUPLE1; BININT1 1; TUPLE1; TUPLE; REDUCE"
    ),
)
edited(
    "cpu-copy",
    "Leaves out a tensor that was saved from an XLA or MTIA device.",
    "storage.location tensor.arguments",
    value_is(
        f"GLOBAL 'torch._utils _rebuild_device_tensor_from_cpu_tensor'; MARK; {SIX_ASSEMBLED}; "
        "GLOBAL 'torch float32'; BINUNICODE 'xla:0'; NEWFALSE; TUPLE; REDUCE"
    ),
    also="device",
)
topic.carried(
    "storage-views",
    f"{TWELVE}[4:8]",
    "Ignores the sixth item of a persistent id.",
    replace("BININT1 12; NONE", "BININT1 12; BINUNICODE '7001'; BININT1 4; BININT1 4; TUPLE3"),
    replace("BINPERSID; BININT1 4", "BINPERSID; BININT1 0"),
    rules="storage.view",
    features="storage-views",
    legacy=True,
)
