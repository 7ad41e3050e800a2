"""Reads the feature tags off a live object, so that no case can forget one."""

from __future__ import annotations

import collections
import itertools
from typing import Any, Iterator

import numpy as np
import torch

from conformance.corpus.generator.case import Options
from conformance.corpus.generator.rows import dtype_name, is_dense, is_wrapper, walk

_TORCH_VALUES = (torch.Size, torch.device, torch.dtype, torch.layout, torch.qscheme)
_STORAGES = (torch.TypedStorage, torch.UntypedStorage)
_PLAIN_CONTAINERS = (dict, list, tuple, collections.OrderedDict)


def of_options(options: Options) -> set[str]:
    present = {
        "legacy" if options.legacy else "zip": True,
        f"protocol-{options.protocol}": True,
        "no-crc": not options.crc or options.skip_data,
        "alignment": options.alignment != Options.alignment,
        "skip-data": options.skip_data,
        "device": options.location != Options.location,
    }
    return _true(present)


def of_object(root: Any) -> set[str]:
    found: set[str] = set()
    tensors: list[torch.Tensor] = []
    _visit(root, found, tensors, {}, set())
    storages = [tensor.untyped_storage()._cdata for tensor in tensors if is_dense(tensor)]
    if len(set(storages)) < len(storages):
        found.add("shared-storage")
    return found | _of_paths(root)


def _true(present: dict[str, Any]) -> set[str]:
    return {name for name, holds in present.items() if holds}


def _of_paths(root: Any) -> set[str]:
    at = dict(walk(root))
    paths = [path for path, value in at.items() if is_dense(value)]
    taken = {(type(at[path[:i]]), type(path[i])) for path in paths for i in range(len(path))}
    return _true(
        {
            "bare-tensor": isinstance(root, torch.Tensor),
            "nested-containers": any(len(path) > 1 for path in paths),
            "sequences": any(kind in (list, tuple) for kind, _ in taken),
            "integer-keys": any(issubclass(kind, dict) and step is int for kind, step in taken),
            "shared-objects": len({id(at[path]) for path in paths}) < len(paths),
        }
    )


def _visit(
    value: Any, found: set[str], tensors: list[Any], seen: dict[int, Any], inside: set[int]
) -> None:
    if id(value) in inside:
        found.add("cycles")
    if id(value) in seen:
        return
    seen[id(value)] = value
    if isinstance(value, torch.Tensor) and not torch.nn.parameter.is_lazy(value):
        tensors.append(value)
        found |= _of_tensor(value)
    else:
        found |= _of_value(value)
    inside.add(id(value))
    for item in _contents(value):
        _visit(item, found, tensors, seen, inside)
    inside.remove(id(value))


def _contents(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield from (key for key in value if type(key) not in (str, int))
        yield from value.values()
    elif isinstance(value, (list, tuple, set, frozenset, collections.deque)):
        yield from value
    elif not isinstance(value, (type, *_STORAGES)):
        yield from getattr(value, "__dict__", {}).values()


def _of_scalar(value: Any) -> set[str]:
    text = value if type(value) is str else ""
    return _true(
        {
            "big-ints": type(value) is int and not -(2**31) <= value < 2**31,
            "non-ascii": not text.isascii(),
            "surrogates": any("\ud800" <= letter <= "\udfff" for letter in text),
        }
    )


def _of_mapping(value: dict[Any, Any]) -> set[str]:
    return _true(
        {
            "ordered-dict": type(value) is collections.OrderedDict,
            "other-mappings": type(value) not in _PLAIN_CONTAINERS,
            "other-keys": any(type(key) not in (str, int) for key in value),
            "unknown-classes": type(value).__module__ == "__main__",
        }
    ).union(*map(_of_scalar, value))


def _of_value(value: Any) -> set[str]:
    if value is None or type(value) in (bool, int, float, str):
        return {"plain-values"} | _of_scalar(value)
    if isinstance(value, dict):
        return _of_mapping(value)
    if type(value) in _PLAIN_CONTAINERS:
        return set()
    if isinstance(value, _STORAGES):
        return {"bare-storage", dtype_name(getattr(value, "dtype", torch.uint8))}
    kinds = {
        "sets": (set, frozenset),
        "bytes": (bytes, bytearray),
        "torch-values": _TORCH_VALUES,
        "numpy": (np.ndarray, np.generic, np.dtype),
        "modules": (torch.nn.Module,),
    }
    known = _true({name: isinstance(value, types) for name, types in kinds.items()})
    if "numpy" in known:
        known.add("bytes")
    owner = value if isinstance(value, type) else type(value)
    return (known or {"objects"}) | _true({"unknown-classes": owner.__module__ == "__main__"})


def _of_tensor(tensor: torch.Tensor) -> set[str]:
    kind = type(tensor)
    present = {
        dtype_name(tensor.dtype): True,
        "parameter": isinstance(tensor, torch.nn.Parameter),
        "subclass": kind not in (torch.Tensor, torch.nn.Parameter),
        "wrapper-subclass": is_wrapper(tensor),
        "unknown-classes": kind.__module__ == "__main__",
        "attributes": vars(tensor),
        "meta": tensor.is_meta,
        "sparse": "sparse" in str(tensor.layout),
        "quantized": tensor.is_quantized,
        "nested-tensor": tensor.is_nested,
        "conj": tensor.is_conj(),
        "neg": tensor.is_neg(),
    }
    return _true(present) | (_of_view(tensor) if is_dense(tensor) else set())


def _of_view(tensor: torch.Tensor) -> set[str]:
    shape, strides = tuple(tensor.shape), tensor.stride()
    stored = tensor.untyped_storage().nbytes() // tensor.element_size()
    row_major = torch.empty(shape, device="meta").stride()
    shown = tensor.numel()
    if shown and strides != row_major:
        axes = [[i * stride for i in range(size)] for size, stride in zip(shape, strides)]
        shown = len(set(map(sum, itertools.product(*axes))))
    return _true(
        {
            "offset": tensor.storage_offset() or shown < stored,
            "strided": strides != row_major,
            "overlapping": shown < tensor.numel(),
            "rank-zero": not shape,
            "high-rank": len(shape) > 4,
            "empty": not tensor.numel(),
        }
    )
