"""Making and inspecting torch's objects, in a way that works from torch 1.6 on.

Nothing here calls a tensor's __reduce_ex__ or a _rebuild function: those are under test.
"""

from __future__ import annotations

import copyreg
import ctypes
import sys
from typing import Any

import torch
from torch.multiprocessing.reductions import StorageWeakRef

_HAS_UNTYPED = hasattr(torch, "UntypedStorage")
_SPARSE_PARTS = {
    "sparse_coo": ("_indices", "_values"),
    "sparse_csr": ("crow_indices", "col_indices", "values"),
    "sparse_bsr": ("crow_indices", "col_indices", "values"),
    "sparse_csc": ("ccol_indices", "row_indices", "values"),
    "sparse_bsc": ("ccol_indices", "row_indices", "values"),
}

# Devices that this machine lacks. torch asks each registered package for a storage's tag, so the
# storage can stay on the CPU. The weak reference keeps its address from being used again.
_tags: dict[int, tuple[StorageWeakRef, str, bool]] = {}


def _tag_of(storage: Any) -> str | None:
    if storage._cdata not in _tags:
        return None
    _, location, interned = _tags[storage._cdata]
    return sys.intern(location) if interned else "".join([location, ""])


def _tag(storage: Any, location: str, interned: bool | None) -> None:
    for address in [address for address, entry in _tags.items() if entry[0].expired()]:
        del _tags[address]
    is_literal = ":" not in location if interned is None else interned
    _tags[storage._cdata] = StorageWeakRef(storage), location, is_literal


torch.serialization.register_package(1, _tag_of, lambda storage, location: None)


def name_of(value: object) -> str:
    """Of a dtype or a layout, without 'torch.'."""
    return str(value).partition(".")[2]


# Making


def _blank(dtype: Any) -> Any:
    if name_of(dtype).startswith("q"):
        return torch._empty_affine_quantized([0], scale=1.0, zero_point=0, dtype=dtype)
    return torch.empty(0, dtype=dtype)


def make_storage(data: bytes, dtype: str, location: str, interned: bool | None) -> Any:
    """`dtype` matters before torch 1.13 only, when every storage had one."""
    if _HAS_UNTYPED:
        storage = torch.UntypedStorage(len(data))
    else:
        blank = _blank(getattr(torch, dtype))
        storage = type(blank.storage())(len(data) // blank.element_size())
    ctypes.memmove(storage.data_ptr(), data, len(data))
    if location != "cpu" or interned is False:
        _tag(storage, location, interned)
    return storage


def make_typed(storage: Any, dtype: str) -> Any:
    if not _HAS_UNTYPED:
        return storage
    return torch.TypedStorage(wrap_storage=storage, dtype=getattr(torch, dtype))


def make_dense(dtype: str) -> Any:
    return torch.empty(0, dtype=getattr(torch, dtype))


def make_quantized(dtype: str, size: Any, scale: Any, zero_point: Any, axis: int | None) -> Any:
    kind = getattr(torch, dtype)
    if axis is None:
        return torch._empty_affine_quantized(size, scale=scale, zero_point=zero_point, dtype=kind)
    return torch._empty_per_channel_affine_quantized(
        size, scales=scale, zero_points=zero_point, axis=axis, dtype=kind
    )


def set_view(tensor: Any, storage: Any, offset: int, size: Any, stride: Any) -> None:
    if tensor.is_quantized:
        storage = make_typed(storage, name_of(tensor.dtype))
    tensor.set_(storage, offset, size, stride)


def set_flags(tensor: Any, requires_grad: bool, conj: bool, neg: bool) -> None:
    if conj:
        torch._C._set_conj(tensor, True)
    if neg:
        torch._C._set_neg(tensor, True)
    tensor.requires_grad = requires_grad


def make_meta(dtype: str, size: Any, stride: Any, requires_grad: bool) -> Any:
    kind = getattr(torch, dtype)
    return torch.empty_strided(size, stride, dtype=kind, device="meta", requires_grad=requires_grad)


def make_sparse(layout: str, parts: Any, size: Any, coalesced: bool) -> Any:
    if layout == "sparse_coo":
        return torch.sparse_coo_tensor(parts[0], parts[1], size)._coalesced_(coalesced)
    return getattr(torch, f"{layout}_tensor")(*parts, size)


def make_wrapper(
    cls: Any, dtype: str, size: Any, stride: Any, offset: int, layout: str, device: Any, grad: bool
) -> Any:
    options = {"dtype": getattr(torch, dtype), "layout": getattr(torch, layout), "device": device}
    make: Any = torch.Tensor._make_wrapper_subclass
    return make(cls, size, strides=stride, storage_offset=offset, requires_grad=grad, **options)


def set_class(tensor: Any, cls: type) -> None:
    tensor.__class__ = cls


# Inspecting


def kind_of(obj: Any) -> str:
    """The name of the graph's kind for one of torch's values, or 'Other'."""
    cls: Any = type(obj)
    if cls.__reduce_ex__ is torch.nn.Parameter.__reduce_ex__:
        return "Parameter"
    if cls.__reduce_ex__ is torch.Tensor.__reduce_ex__:
        return "AnyTensor" if cls is torch.Tensor and not attributes_of(obj) else "Subclassed"
    if _HAS_UNTYPED and isinstance(obj, torch.UntypedStorage):
        return "Storage"
    if torch.is_storage(obj):
        return "TypedStorage"
    return {torch.Size: "Size", torch.device: "Device", torch.layout: "Layout"}.get(cls, "Other")


def attributes_of(tensor: Any) -> Any:
    """The state of a tensor as Python sees it; None if there is none."""
    if hasattr(tensor, "__getstate__"):
        state = tensor.__getstate__()
    elif names := vars(copyreg)["_slotnames"](type(tensor)):
        slots = {name: getattr(tensor, name) for name in names if hasattr(tensor, name)}
        state = vars(tensor), slots
    else:
        state = vars(tensor)
    return None if type(state) is dict and not state else state


def inspect(tensor: Any) -> dict[str, object]:
    """The form of a tensor, with the fields that the graph's struct for that form has."""
    layout = name_of(tensor.layout)
    if layout in _SPARSE_PARTS:
        parts = [getattr(tensor, name)() for name in _SPARSE_PARTS[layout]]
        coalesced = layout == "sparse_coo" and tensor.is_coalesced()
        size = tensor.size()
        return dict(form="sparse", layout=layout, parts=parts, size=size, coalesced=coalesced)
    if getattr(tensor, "is_nested", False):
        sizes, strides = tensor._nested_tensor_size(), tensor._nested_tensor_strides()
        offsets = tensor._nested_tensor_storage_offsets()
        return dict(form="nested", parts=[tensor.values(), sizes, strides, offsets])
    return dict(
        dtype=name_of(tensor.dtype),
        size=tensor.size(),
        stride=tensor.stride(),
        offset=tensor.storage_offset(),
        requires_grad=tensor.requires_grad,
        **_inspect_strided(tensor),
    )


def _inspect_strided(tensor: Any) -> dict[str, object]:
    if tensor.device.type == "meta":
        return dict(form="meta")
    dispatch = "__torch_dispatch__"
    overrides = getattr(type(tensor), dispatch, None) is not getattr(torch.Tensor, dispatch, None)
    if overrides and tensor.data_ptr() in (0, tensor.storage_offset() * tensor.element_size()):
        layout = name_of(tensor.layout)
        return dict(form="wrapper", type=type(tensor), layout=layout, device=tensor.device)
    modern = hasattr(tensor, "untyped_storage")
    return dict(
        form="dense",
        storage=tensor.untyped_storage() if modern else untyped(tensor.storage()),
        conj=hasattr(tensor, "is_conj") and tensor.is_conj(),
        neg=hasattr(tensor, "is_neg") and tensor.is_neg(),
        quantizer=_quantizer(tensor) if tensor.is_quantized else None,
    )


def _quantizer(tensor: Any) -> tuple[object, object, int | None]:
    if tensor.qscheme() == torch.per_tensor_affine:
        return tensor.q_scale(), tensor.q_zero_point(), None
    scales, zero_points = tensor.q_per_channel_scales(), tensor.q_per_channel_zero_points()
    return scales, zero_points, tensor.q_per_channel_axis()


def untyped(storage: Any) -> Any:
    return storage.untyped() if _HAS_UNTYPED else storage


def storage_dtype(storage: Any) -> str:
    if _HAS_UNTYPED:
        return name_of(storage.dtype)
    quantized = type(storage).__name__[: -len("Storage")].lower()
    return quantized if quantized.startswith("q") else name_of(storage.dtype)


def storage_bytes(storage: Any) -> bytes:
    on_cpu = storage.cpu()
    size = on_cpu.size() * on_cpu.element_size()
    return ctypes.string_at(on_cpu.data_ptr(), size) if size else b""


def storage_location(storage: Any) -> tuple[str, bool | None]:
    """The tag, and whether it is interned where that is not the usual for such a tag."""
    location = torch.serialization.location_tag(storage)
    interned = location is torch.serialization.location_tag(storage)
    return location, None if interned == (":" not in location) else interned


def module_source(obj: Any) -> tuple[str | None, str | None] | None:
    """For an nn.Module class, the file and the text that a legacy file holds."""
    if not (isinstance(obj, type) and issubclass(obj, torch.nn.Module)):
        return None
    try:
        lines, _, file = vars(torch.serialization)["get_source_lines_and_file"](obj)
    except (OSError, TypeError):
        return None, None
    return file, "".join(lines)
