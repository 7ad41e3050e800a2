"""What a pickle makes besides Python's own plain values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Global:
    module: str
    name: str


class Opaque(dict):
    """The result of a call that the reader does not know. It is a mapping if it gets items."""

    name = ""
    arguments: tuple[Any, ...] = ()
    state: Any = None


@dataclass
class Storage:
    size: int  # In bytes.
    element_size: int
    data: Any = None  # A legacy file gives it after the pickle.
    big_endian: bool = False
    first_tensor: Tensor | None = None


@dataclass
class StorageUse:
    """One persistent id. `start` and `size` give its window on the storage, in bytes."""

    storage: Storage
    dtype: str
    start: int
    size: int


@dataclass(eq=False)
class Tensor:
    use: StorageUse
    dtype: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    bits: dict[str, bool]
