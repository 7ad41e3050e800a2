"""What capture and materialise ask of Python itself: identity of strings, globals, reductions."""

from __future__ import annotations

import copyreg
import functools
import importlib
import pickle
import sys
import types
from typing import Any, NamedTuple

import torch

EXACT_KINDS = {
    type(None): "None",
    bool: "Bool",
    int: "Int",
    float: "Float",
    str: "Str",
    bytes: "Bytes",
    bytearray: "ByteArray",
    tuple: "Tuple",
    list: "List",
    dict: "Dict",
    set: "Set",
    frozenset: "FrozenSet",
    pickle.PickleBuffer: "Buffer",
}
_NAMELESS_TYPES = {type(value): value for value in (None, NotImplemented, ...)}


def fresh_str(text: str) -> str:
    """An equal string that is no other object. Joining copies even a single character."""
    return "".join([text, ""])


def own_str(text: str) -> str:
    """The one object for this text that is not the interned one; see StrIdentity::Own."""
    if len(text) == 1:
        return chr(ord(text))
    if text == "torch":
        return getattr(torch.float32, "__module__", None) or fresh_str(text)
    return getattr(sys.modules.get(text), "__name__", None) or fresh_str(text)


def str_identity(text: str) -> str:
    # intern(text) would answer yes for any new string, and intern it.
    if sys.intern(own_str(text) if len(text) == 1 else fresh_str(text)) is text:
        return "interned"
    return "own" if own_str(text) is text else "fresh"


def find_global(module: str, name: str, extension_code: int) -> object:
    if extension_code:
        module, name = vars(copyreg)["_inverted_registry"][extension_code]
    return functools.reduce(getattr, name.split("."), importlib.import_module(module))


class Named(NamedTuple):
    module: str
    name: str
    extension_code: int


class Reduced(NamedTuple):
    is_new: bool
    callable: object
    args: tuple[object, ...]
    kwargs: object
    keeps_args: bool
    state: object
    listitems: list[object]
    dictitems: list[tuple[object, object]]
    state_setter: object


def reduce(obj: Any, protocol: int) -> Named | Reduced:
    """What a pickler learns about an object of a type that it has no opcode for."""
    answer = _ask(obj, protocol)
    if isinstance(answer, str):
        module = vars(pickle)["whichmodule"](obj, answer)
        code = vars(copyreg)["_extension_registry"].get((module, answer), 0)
        return Named(module, answer, code if protocol >= 2 else 0)
    state, items, pairs, setter = (*answer, None, None, None, None)[2:6]
    is_new, function, args, kwargs = _split_call(answer, protocol)
    kept = bool(args) and _split_call(_ask(obj, protocol), protocol)[2] is args
    items, pairs = list(items or ()), list(pairs or ())
    return Reduced(is_new, function, args, kwargs, kept, state, items, pairs, setter)


def _ask(obj: Any, protocol: int) -> Any:
    if type(obj) is type and obj in _NAMELESS_TYPES:
        return type, (_NAMELESS_TYPES[obj],)
    if type(obj) in copyreg.dispatch_table:
        return copyreg.dispatch_table[type(obj)](obj)
    if issubclass(type(obj), (type, types.FunctionType)):
        return obj.__qualname__
    return obj.__reduce_ex__(protocol)


def _split_call(answer: Any, protocol: int) -> tuple[bool, Any, Any, Any]:
    function, args = answer[:2]
    name = getattr(function, "__name__", "") if protocol >= 2 else ""
    if name == "__newobj_ex__" and protocol < 4 and "__new__" not in vars(args[0]):
        # The file then names the class that defines __new__, which a graph could not tell.
        return False, functools.partial(args[0].__new__, args[0], *args[1], **args[2]), (), None
    if name == "__newobj_ex__":
        return True, args[0], args[1], args[2]
    if name == "__newobj__":
        return True, args[0], args[1:], None
    return False, function, args, None


def create(is_new: bool, function: Any, args: tuple[object, ...], kwargs: Any) -> object:
    return function.__new__(function, *args, **(kwargs or {})) if is_new else function(*args)


def set_state(obj: Any, state: Any, setter: Any = None) -> None:
    """As BUILD does, except that a dict becomes the __dict__ itself and so keeps its identity."""
    custom = getattr(type(obj), "__setstate__", None)
    if setter is not None:
        setter(obj, state)
    elif custom not in (None, torch.Tensor.__setstate__):
        obj.__setstate__(state)
    else:
        attributes, slots = state if isinstance(state, tuple) else (state, {})
        if attributes is not None:
            obj.__dict__ = attributes
        for name, value in slots.items():
            setattr(obj, name, value)
