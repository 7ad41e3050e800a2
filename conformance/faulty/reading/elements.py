"""A tensor's logical values."""

from __future__ import annotations

import math
import struct

from conformance.faulty.reading.dtypes import SIZES
from conformance.faulty.reading.faults import fault, need
from conformance.faulty.reading.values import Tensor


def _dense_strides(shape: tuple[int, ...], fastest_first: list[int]) -> tuple[int, ...]:
    strides, step = [0] * len(shape), 1
    for axis in fastest_first:
        strides[axis], step = step, step * shape[axis]
    return tuple(strides)


def _is_contiguous(tensor: Tensor) -> bool:
    dense = _dense_strides(tensor.shape, list(range(len(tensor.shape)))[::-1])
    axes = zip(tensor.shape, tensor.strides, dense)
    return 0 in tensor.shape or all(size == 1 or given == wanted for size, given, wanted in axes)


def _strides(tensor: Tensor) -> tuple[int, ...]:
    strides, axes = tensor.strides, list(range(len(tensor.shape)))[::-1]
    if fault("ignores-strides") or (fault("contiguous-if-last-stride-1") and strides[-1:] == (1,)):
        return _dense_strides(tensor.shape, axes)
    if fault("strides-as-permutation"):
        return _dense_strides(tensor.shape, sorted(axes, key=strides.__getitem__))
    if fault("zero-stride-is-one"):
        return tuple(stride or 1 for stride in strides)
    return strides[::-1] if fault("reversed-strides") else strides


def _first_byte(tensor: Tensor, width: int) -> int:
    if fault("ignores-offset"):
        return 0
    if fault("offset-in-bytes"):
        return tensor.offset
    offset = tensor.offset & 0xFFFF if fault("offset-16-bits") else tensor.offset
    return offset * (4 if fault("offset-times-four") else width)


def _check_bounds(tensor: Tensor, width: int) -> None:
    count, axes = math.prod(tensor.shape), list(zip(tensor.shape, tensor.strides))
    need(count < 2**63, "a tensor has too many elements")
    extent = 1 + sum((size - 1) * stride for size, stride in axes) if count else 0
    if fault("extent-is-size-times-stride"):
        extent = max([extent, *(size * stride for size, stride in axes)]) if count else 0
    if fault("bounds-by-count"):
        extent = min(extent, count)
    if (count or fault("bounds-of-empty")) and not fault("no-bounds-check"):
        need((tensor.offset + extent) * width <= tensor.use.size, "a tensor leaves its storage")


def _gather(tensor: Tensor, width: int) -> bytes:
    use = tensor.use
    data = use.storage.data[use.start : use.start + use.size]
    as_many = math.prod(tensor.shape) * width == use.size
    if fault("whole-storage") or (
        fault("whole-storage-if-as-many") and as_many and 0 in tensor.strides
    ):
        return bytes(data)
    if 0 in tensor.shape:
        return b""
    axes = list(zip(tensor.shape, _strides(tensor)))
    axes = axes[::-1] if fault("column-major") else axes
    run = width
    while axes and axes[-1][1] * width == run:
        run *= axes.pop()[0]
    starts = [_first_byte(tensor, width)]
    for size, stride in axes:
        starts = [start + index * stride * width for start in starts for index in range(size)]
    return b"".join(bytes(data[start : start + run]).ljust(run, b"\0") for start in starts)


def _swapped(data: bytes, dtype: str, word: int) -> bytes:
    if fault("swaps-floats-only") and "int" in dtype:
        return data
    word = SIZES[dtype] if fault("swaps-whole-complex") else word
    word = 4 if fault("swaps-four-bytes") else word
    return b"".join(data[at : at + word][::-1] for at in range(0, len(data), word))


def _negated(data: bytes, word: int, first: int = 0, step: int = 1) -> bytes:
    """Flips the sign of word `first`, and of every `step`th after it."""
    result = bytearray(data)
    for at in range((first + 1) * word - 1, len(data), step * word):
        result[at] ^= 0x80
    return bytes(result)


def _negated_integers(data: bytes, word: int) -> bytes:
    values = (int.from_bytes(data[at : at + word], "little") for at in range(0, len(data), word))
    return b"".join((-value % 256**word).to_bytes(word, "little") for value in values)


def logical_bytes(tensor: Tensor) -> bytes:
    width = SIZES[tensor.dtype]
    word = width // 2 if "complex" in tensor.dtype else width
    need(not fault("contiguous-only") or _is_contiguous(tensor), "a tensor is not contiguous")
    _check_bounds(tensor, width)
    data = _gather(tensor, width)
    if tensor.use.storage.big_endian:
        need(SIZES[tensor.use.dtype] == width, "an untyped storage is big-endian")
        data = _swapped(data, tensor.dtype, word)
    if "conj" in tensor.bits and not fault("ignores-conj"):
        data = _negated(data, word, first=0 if fault("conj-negates-real") else 1, step=2)
    if "neg" in tensor.bits and not fault("ignores-neg"):
        integers = "int" in tensor.dtype and not fault("neg-flips-integer-sign")
        integers |= tensor.dtype == "bfloat16" and fault("neg-bfloat16-as-integer")
        data = _negated_integers(data, word) if integers else _negated(data, word)
    if fault("quiets-nans") and tensor.dtype == "float32":
        words = struct.unpack(f"<{len(data) // 4}I", data)
        quiet = (bits | 1 << 22 if bits & 0x7FFFFFFF > 0x7F800000 else bits for bits in words)
        data = struct.pack(f"<{len(words)}I", *quiet)
    return data
