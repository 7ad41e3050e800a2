"""Splits a pickle into opcodes, and decodes their arguments."""

from __future__ import annotations

import codecs
import pickletools
import struct
from typing import Any, Callable

from conformance.faulty.reading.faults import Refused, fault, need

_NAMES = {ord(opcode.code): opcode.name for opcode in pickletools.opcodes}
_LACKS = {name: f"lacks-{name.lower().replace('_', '-')}" for name in _NAMES.values()}


def _text(data: bytes) -> str:
    if fault("string-ends-at-nul"):
        data = data.partition(b"\0")[0]
    if fault("string-cut-to-64-bytes"):
        data = data[:64]
    if fault("latin-1-strings"):
        return data.decode("latin-1")
    if fault("lossy-utf8"):
        return data.decode(errors="replace")
    return data.decode(errors="strict" if fault("strict-utf8") else "surrogatepass")


def _python2(data: bytes) -> str | bytes:
    return data if fault("python2-strings-are-bytes") else _text(data)


def _long(data: bytes) -> int:
    need(len(data) <= 8 or not fault("long-at-most-8-bytes"), "an integer is too large")
    data = data[:4] if fault("long-cut-to-32-bits") else data
    data = data[:8] if fault("long-cut-to-64-bits") else data
    data = data[::-1] if fault("long-big-endian") else data
    value = int.from_bytes(data, "little", signed=not fault("long-unsigned"))
    return int(float(value)) if fault("long-as-double") and len(data) <= 8 else value


def _int(line: bytes) -> int:
    is_bool = line in (b"00", b"01") or (line == b"1" and fault("text-bool-is-int"))
    need(is_bool or line == b"0" or not line.startswith(b"0"), "an int is in octal")
    return bool(int(line)) if is_bool else int(line)


# Each gives the struct format of the value, or of the length of the bytes that make the value.
_NUMBERS = {
    **dict.fromkeys(("PROTO", "BININT1", "BINPUT", "BINGET", "EXT1"), "<B"),
    **dict.fromkeys(("BININT2", "EXT2"), "<H"),
    **dict.fromkeys(("LONG_BINPUT", "LONG_BINGET", "EXT4"), "<I"),
    "BININT": "<i",
    "BINFLOAT": ">d",
    "FRAME": "<Q",
}
_MISREAD = {
    "BININT1": {"binint1-signed": "<b"},
    "BININT2": {"binint2-signed": "<h", "binint2-big-endian": ">H"},
    "BININT": {"binint-unsigned": "<I", "binint-cut-to-16-bits": "<H2x"},
    "BINFLOAT": {"binfloat-4-bytes": ">f", "binfloat-little-endian": "<d"},
}
_COUNTED: dict[str, tuple[str, Callable[[bytes], Any]]] = {
    "LONG1": ("<B", _long),
    "LONG4": ("<i", _long),
    "SHORT_BINUNICODE": ("<B", _text),
    "BINUNICODE": ("<I", _text),
    "BINUNICODE8": ("<Q", _text),
    "SHORT_BINSTRING": ("<B", _python2),
    "BINSTRING": ("<i", _python2),
    "SHORT_BINBYTES": ("<B", bytes),
    "BINBYTES": ("<I", bytes),
    "BINBYTES8": ("<Q", bytes),
    "BYTEARRAY8": ("<Q", bytes),
}
_LINES: dict[str, Callable[[bytes], Any]] = {
    "INT": _int,
    "LONG": lambda line: int(line.rstrip(b"L")),
    "FLOAT": float,
    "PUT": int,
    "GET": int,
    "PERSID": _text,
    "UNICODE": lambda line: line.decode("raw-unicode-escape"),
    "STRING": lambda line: _python2(codecs.decode(line[1:-1], "unicode-escape").encode("latin-1")),
}
# The opcodes that push their argument.
LITERALS = {*_MISREAD, *_COUNTED, "INT", "LONG", "FLOAT", "UNICODE", "STRING"}


class Scanner:
    def __init__(self, data: Any) -> None:
        self.data, self.at, self.end = data, 0, len(data)

    def take(self, count: int) -> bytes:
        need(0 <= count <= self.end - self.at, "the data ends too soon")
        self.at += count
        return self.data[self.at - count : self.at]

    def number(self, form: str) -> Any:
        return struct.unpack(form, self.take(struct.calcsize(form)))[0]

    def _line(self) -> bytes:
        length = self.data.find(b"\n", self.at) - self.at
        need(length >= 0, "a line has no end")
        return self.take(length + 1)[:-1]

    def next(self) -> tuple[str, Any]:
        if self.at == self.end and fault("end-is-stop"):
            return "STOP", None
        code = self.take(1)[0]
        while code not in _NAMES and fault("skips-unknown-opcodes"):
            code = self.take(1)[0]
        need(code in _NAMES and not fault(_LACKS[_NAMES[code]]), f"unknown opcode {code:#x}")
        try:
            return _NAMES[code], self._argument(_NAMES[code])
        except ValueError as error:
            raise Refused(f"bad argument of {_NAMES[code]}: {error}") from error

    def _argument(self, name: str) -> Any:
        if name in _NUMBERS:
            wrong = (form for mistake, form in _MISREAD.get(name, {}).items() if fault(mistake))
            return self.number(next(wrong, _NUMBERS[name]))
        if name in _COUNTED:
            form, decode = _COUNTED[name]
            form = "<b" if form == "<B" and fault("short-length-signed") else form
            return decode(self.take(self.number(form)))
        if name in ("GLOBAL", "INST"):
            return _text(self._line()), _text(self._line())
        return _LINES[name](self._line()) if name in _LINES else None
