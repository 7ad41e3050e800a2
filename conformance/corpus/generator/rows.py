"""The flat tensor list of a live object: the rows of the adapter protocol."""

from __future__ import annotations

import array
import ctypes
import hashlib
import re
from typing import Any, Iterable, Iterator

import torch

# A longer tensor is given by its checksum alone.
HEX_LIMIT = 2048
_LAZY = getattr(torch.nn.parameter, "UninitializedTensorMixin", ())


def is_dense(value: Any) -> bool:
    if not isinstance(value, torch.Tensor) or isinstance(value, _LAZY):
        return False
    # An older release lacks some of these forms.
    other_form = any(
        getattr(value, f"is_{form}", False) for form in ("meta", "quantized", "nested")
    )
    return value.layout == torch.strided and not other_form and not _is_wrapper(value)


def _is_wrapper(tensor: torch.Tensor) -> bool:
    dispatchers = [
        getattr(kind, "__torch_dispatch__", None) for kind in (type(tensor), torch.Tensor)
    ]
    return dispatchers[0] is not dispatchers[1]


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).partition(".")[2]


def steps(value: Any) -> list[tuple[Any, Any]]:
    """The keys and indices that a path may take from `value`, each with where it leads."""
    if isinstance(value, dict):
        return [(key, item) for key, item in value.items() if type(key) in (str, int)]
    return list(enumerate(value)) if type(value) in (list, tuple) else []


def walk(value: Any, path: tuple = (), inside: tuple = ()) -> Iterator[tuple[tuple, Any]]:
    """Every value that a path leads to. A container is not entered again from inside itself."""
    if id(value) not in inside:
        yield path, value
        for step, item in steps(value):
            yield from walk(item, (*path, step), (*inside, id(value)))


def logical_bytes(tensor: torch.Tensor) -> bytes:
    tensor = tensor.detach().cpu()
    if not hasattr(tensor, "resolve_conj"):
        return stored_bytes(tensor)
    values = stored_bytes(tensor.resolve_conj().resolve_neg())
    is_narrow = tensor.dtype in (torch.float16, torch.bfloat16, torch.complex32)
    return with_nan_payloads(values, tensor) if is_narrow else values


def with_nan_payloads(values: bytes, tensor: torch.Tensor) -> bytes:
    """torch negates a 16-bit NaN by flipping its sign in vector code, but changes other bits too in
    scalar code, so its answer depends on the element's place. This gives the first for both."""
    neg, conj = tensor.is_neg(), tensor.is_conj()
    if not neg and not conj:
        return values
    plain = tensor.conj() if conj else tensor
    stored = array.array("H", stored_bytes(torch._neg_view(plain) if neg else plain))
    halves = array.array("H", values)
    infinity = 0x7F80 if tensor.dtype == torch.bfloat16 else 0x7C00
    for i, half in enumerate(halves):
        if min(half & 0x7FFF, stored[i] & 0x7FFF) > infinity:
            halves[i] = stored[i] ^ (neg != (conj and i % 2 == 1)) << 15
    return halves.tobytes()


def stored_bytes(tensor: torch.Tensor) -> bytes:
    width = tensor.element_size()
    length = tensor.numel() * width
    if length == 0:
        return b""
    if hasattr(tensor, "untyped_storage"):
        # As a view of bytes, because torch cannot copy every dtype.
        tensor = torch.empty(0, dtype=torch.uint8, device="cpu").set_(
            tensor.untyped_storage(),
            tensor.storage_offset() * width,
            [*tensor.shape, width],
            [*(stride * width for stride in tensor.stride()), 1],
        )
    tensor = tensor.contiguous()
    return bytes((ctypes.c_char * length).from_address(tensor.data_ptr()))


def _portable(step: Any) -> Any:
    """The protocol's forms for the two things that few JSON libraries read."""
    if isinstance(step, str):
        return re.sub("[\ud800-\udfff]", "\ufffd", step)
    fits = -(2**63) <= step < 2**64 or (abs(step) < 2**1023 and float(step) == step)
    return step if fits else {"int": str(step)}


def make_row(path: Iterable[Any], dtype: str, shape: Iterable[int], data: bytes) -> dict[str, Any]:
    row = {"path": [_portable(step) for step in path], "dtype": dtype, "shape": list(shape)}
    row["sha256"] = hashlib.sha256(data).hexdigest()
    return {**row, "hex": data.hex()} if len(data) <= HEX_LIMIT else row


def row_of(path: Iterable[Any], tensor: torch.Tensor, zeroed: bool = False) -> dict[str, Any]:
    data = bytes(tensor.nbytes) if zeroed else logical_bytes(tensor)
    return make_row(path, dtype_name(tensor.dtype), tensor.shape, data)


def rows(root: Any, zeroed: bool = False) -> list[dict[str, Any]]:
    """With `zeroed`, the rows of a file that was saved without its data."""
    return [row_of(path, value, zeroed) for path, value in walk(root) if is_dense(value)]
