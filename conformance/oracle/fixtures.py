"""The classes and functions that generated graphs name; generate/fixtures.h is the other half.

An instance of each class reduces to exactly the recipe that built it. The make_ functions build
real objects of torch, numpy and the standard library, whose recipes only capture can tell.
"""

from __future__ import annotations

import collections
import datetime
import decimal
import enum
import fractions
import functools
import os
import pathlib
import tempfile
from typing import Any, Callable

import numpy
import torch


class Plain:
    class Inner:
        pass


class ListSubclass(list):  # type: ignore[type-arg]
    pass


class DictSubclass(dict):  # type: ignore[type-arg]
    pass


class _Remembering:
    """Keeps its arguments in slots, out of the state."""

    __slots__ = ("__dict__", "args", "kwargs")
    args: tuple[object, ...]
    kwargs: dict[str, object]

    def __new__(cls, *args: object, **kwargs: object) -> Any:
        self = super().__new__(cls)
        self.args, self.kwargs = args, kwargs
        return self

    def __getstate__(self) -> object:
        return vars(self) or None


class Called(_Remembering):
    def __reduce__(self) -> Any:
        return Called, (*self.args,), self.__getstate__()


class CalledList(list):  # type: ignore[type-arg]
    def __init__(self, *args: object) -> None:
        self.args = args

    def __reduce__(self) -> Any:
        return CalledList, (*self.args,), None, iter(self)


class WithSetter(_Remembering):
    def __reduce__(self) -> Any:
        return WithSetter, (*self.args,), self.__getstate__(), None, None, set_attributes


class NewArgs(_Remembering):
    def __getnewargs__(self) -> tuple[object, ...]:
        return self.args


class NewKwargs(_Remembering):
    def __new__(cls, *args: object, **kwargs: object) -> Any:
        """Below protocol 4 a pickle names this method, by the class that defines it."""
        return super().__new__(cls, *args, **kwargs)

    def __getnewargs_ex__(self) -> tuple[tuple[object, ...], dict[str, object]]:
        return (*self.args,), self.kwargs


class InheritedNew(NewKwargs):
    pass


def set_attributes(obj: object, state: dict[str, object]) -> None:
    obj.__dict__ = state


class TensorSubclass(torch.Tensor):
    pass


class Wrapper(torch.Tensor):
    __torch_function__: Any = getattr(torch._C, "_disabled_torch_function_impl", None)

    @classmethod
    def __torch_dispatch__(cls, *args: Any, **kwargs: Any) -> Any:
        return NotImplemented


Point = collections.namedtuple("Point", "x y")


class Colour(enum.Enum):
    RED = 1


class Slotted:
    __slots__ = ("value",)

    def __init__(self, value: int) -> None:
        self.value = value

    def __getstate__(self) -> object:
        return None, {"value": self.value}


class SetSubclass(set):  # type: ignore[type-arg]
    pass


class Tied(torch.nn.Module):
    """A small Transformer whose output layer shares the embedding's weight."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = torch.nn.Embedding(11, 4)
        self.transformer = torch.nn.Transformer(4, 2, 1, 1, 8)
        self.output = torch.nn.Linear(4, 11)
        self.output.weight = self.embedding.weight


def convolution() -> torch.nn.Module:
    module = torch.nn.Sequential(torch.nn.Conv2d(2, 3, 2), torch.nn.BatchNorm2d(3))
    module(torch.rand(2, 2, 3, 3))
    return module


def lstm() -> torch.nn.Module:
    return torch.nn.LSTM(2, 3, num_layers=2, bidirectional=True)


def adam() -> torch.optim.Optimizer:
    module = convolution()
    optimizer = torch.optim.Adam([{"params": layer.parameters()} for layer in module.children()])
    module(torch.rand(2, 2, 3, 3)).sum().backward()
    optimizer.step()
    return optimizer


def _pick(seed: int, *makers: Callable[[], object]) -> Any:
    torch.default_generator.manual_seed(seed)
    return makers[seed % len(makers)]()


def make_module(seed: int) -> object:
    return _pick(
        seed,
        lambda: torch.nn.Linear(2, 3),
        convolution,
        lambda: torch.nn.Embedding(3, 2),
        lambda: torch.nn.ModuleDict({"a": torch.nn.ReLU(), "b": torch.nn.LayerNorm(2)}),
        lambda: convolution().state_dict(),
        lambda: lstm().state_dict(keep_vars=True),
        lambda: adam().state_dict(),
        adam,
    )


def make_numpy(seed: int) -> object:
    dtype = ("f4", "f8", "i8", "u1", "?", "c8", ">i2", "U3", "O")[seed // 8 % 9]
    array = numpy.arange(6).astype(dtype)
    return _pick(
        seed,
        lambda: array,
        lambda: array.reshape(2, 3),
        lambda: array.reshape(2, 3).T,
        lambda: array[::2],
        lambda: array[1],
        lambda: array.dtype,
        lambda: array[:1].reshape(()),
        lambda: numpy.frombuffer(b"12345678", "i4"),
    )


def make_library_object(seed: int) -> object:
    return _pick(
        seed,
        lambda: pathlib.PurePosixPath("runs", str(seed)),
        lambda: datetime.datetime(2020, 1, 2, 3, tzinfo=datetime.timezone.utc),
        lambda: decimal.Decimal(seed) / 8,
        lambda: fractions.Fraction(seed, 7),
        lambda: Point(seed, torch.ones(1)),
        lambda: Colour.RED,
        lambda: Slotted(seed),
        lambda: InheritedNew(1, scale=seed),
        lambda: SetSubclass(range(seed % 5)),
        lambda: ValueError("cpu"),
        lambda: (type(None), NotImplemented, ..., len, str.join, functools.reduce),
        lambda: torch.__version__,
        _jagged,
    )


def _jagged() -> object:
    if not hasattr(torch, "_nested_view_from_jagged"):
        return None
    return torch.nested.nested_tensor([torch.rand(1, 2), torch.rand(3, 2)], layout=torch.jagged)


def run_program(source: str, file: str) -> bytes:
    """Gives the file that a program writes, and undoes what it did to torch's settings."""
    from torch.utils.serialization import config

    packages = list(torch.serialization._package_registry)
    home = os.getcwd()
    with tempfile.TemporaryDirectory() as folder:
        try:
            os.chdir(folder)
            exec(source, {})
            return pathlib.Path(file).read_bytes()
        finally:
            os.chdir(home)
            torch.serialization._package_registry[:] = packages
            config.save.compute_crc32, config.save.storage_alignment = True, 64
