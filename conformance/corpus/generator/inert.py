"""Has real torch load a stranger's checkpoint without importing or calling what the file names.

torch reads the container, the storages and the dense tensors. Every other class and function is a
stand-in that only keeps what it is given.
"""

from __future__ import annotations

import collections
import pickle
import types
from pathlib import Path
from typing import Any, Callable, Iterator
from unittest import mock

import torch

from conformance.corpus.generator.judge import load
from conformance.corpus.generator.rows import is_dense, row_of, rows

_DENSE = ("_rebuild_tensor", "_rebuild_tensor_v2", "_rebuild_tensor_v3")


class _StandIn:
    dump_patches = False  # torch asks the class of a legacy module whether to write a file.
    held: list[Any]

    def __new__(cls, *arguments: Any, **keywords: Any) -> _StandIn:
        self = super().__new__(cls)
        self.held = [arguments, keywords]
        return self

    def keep(self, *values: Any) -> None:
        self.held.append(values)

    __setstate__ = __setitem__ = append = extend = add = keep

    def __call__(self, *arguments: Any) -> _StandIn:
        return _StandIn(self, *arguments)


def _unpickler_class(attributes: list[Any]) -> type[pickle.Unpickler]:
    """The attributes of tensors go to `attributes`, and are never set."""

    def parameter(tensor: Any, requires_grad: Any, hooks: Any, state: Any = None) -> Any:
        attributes.append(state)
        return tensor

    def from_type(function: Callable[..., Any], kind: Any, arguments: Any, state: Any) -> Any:
        attributes.append(state)
        return function(*arguments)

    def torch_global(module: str, name: str) -> Any:
        if module == "torch._utils" and name.startswith("_rebuild_"):
            if name in _DENSE:
                return getattr(torch._utils, name)
            if name.startswith("_rebuild_parameter"):
                return parameter
            return lambda *parts: (
                _StandIn()
            )  # The parts of a sparse tensor and its kin are no rows.
        if name.startswith("_rebuild_from_type"):
            return from_type
        found = vars(torch).get(name)
        is_storage_class = isinstance(found, type) and name.endswith("Storage")
        return found if is_storage_class or isinstance(found, torch.dtype) else None

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            if (module, name) == ("collections", "OrderedDict"):
                return collections.OrderedDict
            known = torch_global(module, name) if module.partition(".")[0] == "torch" else None
            return _StandIn if known is None else known

    return Unpickler


def _load(path: Path) -> tuple[Any, list[Any]]:
    """The saved object, and the attributes of its tensors."""
    attributes: list[Any] = []
    unpickler = _unpickler_class(attributes)
    module = types.ModuleType("inert")
    vars(module).update(Unpickler=unpickler, load=lambda file, **how: unpickler(file, **how).load())
    with mock.patch("torch.jit.load", side_effect=ValueError("it is a TorchScript archive")):
        # Python 2's strings may be any bytes.
        value, error = load(path, pickle_module=module, errors="surrogateescape")
    if error:
        raise ValueError(f"torch {torch.__version__} cannot load it: {error}")
    return value, attributes


def _tensors_within(root: Any) -> Iterator[torch.Tensor]:
    pending, seen = [root], set()
    while pending:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if is_dense(value):
            yield value
        elif isinstance(value, dict):
            pending += [*dict.keys(value), *dict.values(value)]
            pending += getattr(value, "__dict__", {}).values()
        elif isinstance(value, (list, tuple, set, frozenset)):
            pending += value
        elif isinstance(value, _StandIn):
            pending += value.held


def confirm(path: Path, expected: list[dict[str, Any]]) -> int:
    """Raises if torch contradicts the rows, and counts those whose values it has.

    A stand-in has no paths, so inside objects only the values are compared.
    """

    def values(row: dict[str, Any]) -> str:
        return f"{row['dtype']} {row['shape']} {row['sha256']}"

    value, attributes = _load(path)
    ours = {(repr(row["path"]), values(row)) for row in expected}
    for row in rows(value):
        if (repr(row["path"]), values(row)) not in ours:
            raise ValueError(f"torch {torch.__version__} and ptspec disagree on {row['path']}")
    theirs = {values(row_of((), tensor)) for tensor in _tensors_within([value, attributes])}
    if theirs - {values(row) for row in expected}:
        raise ValueError(f"torch {torch.__version__} finds a tensor that ptspec does not")
    return sum(values(row) in theirs for row in expected)
