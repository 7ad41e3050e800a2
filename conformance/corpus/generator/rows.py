"""The flat tensor list of a live object: the rows of the adapter protocol."""

from __future__ import annotations

import hashlib
from typing import Any, Iterator

import torch

# A longer tensor is given by its checksum alone.
HEX_LIMIT = 2048


def is_dense(value: Any) -> bool:
    return (
        isinstance(value, torch.Tensor)
        and not torch.nn.parameter.is_lazy(value)
        and value.layout == torch.strided
        and not (value.is_meta or value.is_quantized or value.is_nested or is_wrapper(value))
    )


def is_wrapper(tensor: torch.Tensor) -> bool:
    return type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__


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
    tensor = tensor.detach().resolve_conj().resolve_neg()
    if tensor.numel() == 0:
        return b""
    # As a view of bytes, because torch cannot copy every dtype.
    width = tensor.element_size()
    view = torch.empty(0, dtype=torch.uint8).set_(
        tensor.untyped_storage(),
        tensor.storage_offset() * width,
        [*tensor.shape, width],
        [*(stride * width for stride in tensor.stride()), 1],
    )
    return bytes(view.reshape(-1).contiguous().numpy())


def rows(root: Any, zeroed: bool = False) -> list[dict[str, Any]]:
    """With `zeroed`, the rows of a file that was saved without its data."""
    found = []
    for path, value in walk(root):
        if is_dense(value):
            data = bytes(value.nbytes) if zeroed else logical_bytes(value)
            row = {"path": list(path), "dtype": dtype_name(value.dtype), "shape": list(value.shape)}
            row["sha256"] = hashlib.sha256(data).hexdigest()
            found.append({**row, "hex": data.hex()} if len(data) <= HEX_LIMIT else row)
    return found
