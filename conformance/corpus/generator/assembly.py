"""Pickle opcodes as text, "BININT1 4; TUPLE1", so that a hand-made stream stays readable."""

from __future__ import annotations

import ast
import pickle
import pickletools
import re
import struct
from typing import Any, NamedTuple

_OPCODES = {opcode.name: opcode for opcode in pickletools.opcodes}
_FIXED = {"uint1": "<B", "uint2": "<H", "int4": "<i", "uint4": "<I", "uint8": "<Q", "float8": ">d"}
_LENGTH = {"1": "<B", "4": "<I", "8": "<Q"}


class Op(NamedTuple):
    name: str
    argument: Any
    raw: bytes


def _payload(argument: Any) -> bytes:
    if isinstance(argument, int):
        return vars(pickle)["encode_long"](argument)
    return argument.encode("utf-8", "surrogatepass") if isinstance(argument, str) else argument


def _encode(name: str, argument: Any) -> bytes:
    opcode = _OPCODES[name]
    code = opcode.code.encode("latin-1")
    if opcode.arg is None:
        return code
    kind = opcode.arg.name
    if kind in _FIXED:
        return code + struct.pack(_FIXED[kind], argument)
    if kind[-1] in _LENGTH:
        payload = _payload(argument)
        return code + struct.pack(_LENGTH[kind[-1]], len(payload)) + payload
    if kind == "stringnl_noescape_pair":
        argument = argument.replace(" ", "\n")
    return code + (argument if isinstance(argument, bytes) else str(argument).encode()) + b"\n"


def assemble(text: str) -> bytes:
    """Opcodes are parted by semicolons or lines. An argument is a Python literal; for a text
    opcode, it is the line as it stands in the stream. `RAW b'...'` gives any bytes."""
    stream = b""
    for statement in filter(None, map(str.strip, re.split(r"[;\n]", text))):
        name, _, literal = statement.partition(" ")
        argument: Any = ast.literal_eval(literal) if literal else None
        stream += argument if name == "RAW" else _encode(name, argument)
    return stream


def disassemble(stream: bytes) -> list[Op]:
    """The opcodes of the first pickle in `stream`."""
    found = list(pickletools.genops(stream))
    starts = [start or 0 for _, _, start in found]
    ends = [*starts[1:], starts[-1] + 1]
    return [Op(op.name, arg, stream[a:b]) for (op, arg, _), a, b in zip(found, starts, ends)]


def storage(key: str, count: int, kind: str = "FloatStorage", more: str = "") -> str:
    """A persistent id and its BINPERSID. `more` gives the items after the count."""
    return (
        f"MARK; BINUNICODE 'storage'; GLOBAL 'torch {kind}'; BINUNICODE {key!r}; "
        f"BINUNICODE 'cpu'; BININT1 {count}; {more}; TUPLE; BINPERSID"
    )


NO_HOOKS = "GLOBAL 'collections OrderedDict'; EMPTY_TUPLE; REDUCE"


def vector(source: str, size: int, offset: int = 0) -> str:
    """A tensor of one dimension on the storage that `source` pushes, with no use of the memo."""
    return (
        f"GLOBAL 'torch._utils _rebuild_tensor_v2'; MARK; {source}; BININT1 {offset}; "
        f"BININT1 {size}; TUPLE1; BININT1 1; TUPLE1; NEWFALSE; {NO_HOOKS}; TUPLE; REDUCE"
    )
