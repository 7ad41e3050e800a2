"""The calls that make mappings and tensors."""

from __future__ import annotations

import dataclasses
import math
from typing import Any, Callable

from conformance.faulty.reading import dtypes
from conformance.faulty.reading.faults import fault, need
from conformance.faulty.reading.values import Global, Opaque, Storage, StorageUse, Tensor


def _tensor(arguments: tuple[Any, ...], dtype: str | None, rest: tuple[Any, ...]) -> Tensor:
    use, offset, shape, strides = arguments[:4]
    need(isinstance(use, StorageUse), "a tensor has no storage")
    need(isinstance(shape, tuple) and isinstance(strides, tuple), "size and stride are tuples")
    need(len(shape) == len(strides), "size and stride differ in length")
    numbers = (offset, *shape, *strides)
    need(all(type(number) is int and number >= 0 for number in numbers), "bad size or position")
    bits = dict(rest[0]) if rest and isinstance(rest[0], dict) else {}
    tensor = Tensor(use, dtype or use.dtype, offset, shape, strides, bits)
    first = use.storage.first_tensor = use.storage.first_tensor or tensor
    if fault("dtype-cached-by-key"):
        tensor.dtype = first.dtype
    if fault("view-cached-by-shape") and (first.offset, first.shape) == (offset, shape):
        tensor.strides = first.strides
    return first if fault("view-cached-by-key") else tensor


def _tensor_v1(arguments: tuple[Any, ...]) -> Tensor:
    need(len(arguments) == 4, "_rebuild_tensor takes 4 arguments")
    return _tensor(arguments, None, ())


def _tensor_v2(arguments: tuple[Any, ...]) -> Tensor:
    need(len(arguments) in (6, 7), "_rebuild_tensor_v2 takes 6 or 7 arguments")
    return _tensor(arguments, None, arguments[6:])


def _tensor_v3(arguments: tuple[Any, ...]) -> Tensor:
    need(len(arguments) in (7, 8), "_rebuild_tensor_v3 takes 7 or 8 arguments")
    rest = arguments[6 if fault("v3-bits-misplaced") else 7 :]
    dtype = dtypes.of_global(arguments[6])
    return _tensor(arguments, "uint8" if fault("v3-dtype-ignored") else dtype, rest)


def _wrapped(arguments: tuple[Any, ...]) -> Any:
    need(arguments and isinstance(arguments[0], (Tensor, Opaque)), "the call has no tensor")
    return arguments[0]


def _parameter(arguments: tuple[Any, ...]) -> Any:
    inner = _wrapped(arguments)
    if fault("parameter-loses-view") and isinstance(inner, Tensor):
        strides = tuple(math.prod(inner.shape[axis + 1 :]) for axis in range(len(inner.shape)))
        return dataclasses.replace(inner, offset=0, strides=strides)
    return Opaque() if fault("skips-parameters") else inner


def _with_state(tensor: Any, state: Any) -> Any:
    if isinstance(tensor, Tensor) and isinstance(state, dict):
        data = state.get("data", tensor)
        same = isinstance(data, Tensor) and data.use.storage is tensor.use.storage
        need(same and "real" not in state and "imag" not in state, "the state sets the values")
    return tensor


def _from_numpy(arguments: tuple[Any, ...]) -> Tensor:
    _, shape, _, fortran, encoded = arguments[0].state
    need(not fortran, "the array is in Fortran order")
    data, dtype = encoded.arguments[0].encode("latin-1"), dtypes.of_global(arguments[1])
    if arguments[1].name == "bfloat16":
        data = b"".join(data[at + 2 : at + 4] for at in range(0, len(data), 4))
    use = StorageUse(Storage(len(data), dtypes.SIZES[dtype], data), dtype, 0, len(data))
    strides = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    return Tensor(use, dtype, 0, shape, strides, {})


def _from_type(arguments: tuple[Any, ...]) -> Any:
    need(len(arguments) == 4, "_rebuild_from_type takes 4 arguments")
    return (
        Opaque()
        if fault("skips-subclasses")
        else _with_state(call(arguments[0], arguments[2]), arguments[3])
    )


def _mapping(arguments: tuple[Any, ...]) -> dict[Any, Any]:
    if not arguments or (isinstance(arguments[0], list) and fault("ordered-dict-ignores-pairs")):
        return {}
    return dict(arguments[0])


def _size(arguments: tuple[Any, ...]) -> Any:
    return arguments[0] if arguments else ()


_KNOWN: dict[str, Callable[[tuple[Any, ...]], Any]] = {
    "collections.OrderedDict": _mapping,
    "collections.Counter": _mapping,
    "torch.Size": _size,
    "torch._utils._rebuild_tensor": _tensor_v1,
    "torch._utils._rebuild_tensor_v2": _tensor_v2,
    "torch._utils._rebuild_tensor_v3": _tensor_v3,
    "torch._utils._rebuild_parameter": _parameter,
    "torch._utils._rebuild_parameter_with_state": lambda args: _with_state(
        _parameter(args), args[-1]
    ),
    "torch._utils._rebuild_device_tensor_from_numpy": _from_numpy,
    "torch._utils._rebuild_device_tensor_from_cpu_tensor": _wrapped,
    "torch.nn.parameter.Parameter": _parameter,
    "torch.tensor._rebuild_from_type": _from_type,
    "torch._tensor._rebuild_from_type": _from_type,
    "torch._tensor._rebuild_from_type_v2": _from_type,
}


def _unknown(name: str, arguments: tuple[Any, ...]) -> Opaque:
    if fault("refuses-complex-scalars") and name.endswith("multiarray.scalar"):
        need(not arguments[0].arguments[0].startswith("c"), "unknown scalar type")
    result = Opaque()
    result.name, result.arguments = name, arguments
    return result


def call(function: Any, arguments: Any) -> Any:
    need(isinstance(function, (Global, Opaque)), "plain data cannot be called")
    need(isinstance(arguments, tuple), "the arguments of a call are a tuple")
    name = f"{function.module}.{function.name}" if isinstance(function, Global) else ""
    need(name in _KNOWN or not fault("refuses-unknown-calls"), f"unknown function {name}")
    return _KNOWN[name](arguments) if name in _KNOWN else _unknown(name, arguments)


def build(target: Any, state: Any) -> Any:
    """What BUILD makes of `target`. Until early 2017, that is how a tensor got its storage."""
    need(isinstance(target, dict), "plain data and tensors take no state")
    if not isinstance(target, Opaque):
        return target
    target.state = state
    is_tensor_class = target.name.count(".") == 1 and target.name.startswith("torch.")
    return _tensor_v1(state) if is_tensor_class and target.name.endswith("Tensor") else target
