"""The ZIP container."""

from __future__ import annotations

import struct
import zlib
from typing import Any, NamedTuple

from conformance.faulty.reading.faults import Refused, fault, need

_MAX32 = 0xFFFFFFFF
_END = b"PK\x05\x06"


class Entry(NamedTuple):
    flags: int
    method: int
    crc: int
    packed_size: int
    offset: int
    extra_length: int


def _unpack(form: str, file: Any, at: int) -> tuple[Any, ...]:
    need(0 <= at <= len(file) - struct.calcsize(form), "a header lies outside the file")
    return struct.unpack_from(form, file, at)


def _find_directory(file: Any) -> tuple[int, int]:
    """The number of entries, and the offset of the first."""
    start = max(0, len(file) - (22 if fault("end-record-is-last") else 65557))
    end = (file.find if fault("first-end-record") else file.rfind)(_END, start)
    need(end >= 0, "the file has no end record")
    count, offset = _unpack("<10xH4xI2x", file, end)
    if file[end - 20 : end - 16] == b"PK\x06\x07" and not fault("ignores-zip64-end"):
        count, offset = _unpack("<32xQ8xQ", file, _unpack("<Q", file, end - 12)[0])
    else:
        need(not fault("demands-zip64-end"), "the file has no zip64 end record")
    return count, offset


def _widened(values: list[int], extra: bytes) -> list[int]:
    """The size, packed size and offset, with those that are too large taken from `extra`."""
    while len(extra) >= 4 and not fault("ignores-zip64-field"):
        kind, length = struct.unpack_from("<HH", extra)
        if kind == 1:
            large = [index for index, value in enumerate(values) if value == _MAX32]
            for place, index in enumerate(large):
                at = 4 + 8 * (index if fault("zip64-fixed-places") else place)
                (values[index],) = _unpack("<Q", extra, at)
        extra = b"" if fault("zip64-field-first") else extra[4 + length :]
    return values


def _entries(file: Any) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    count, at = _find_directory(file)
    for _ in range(count):
        signature, flags, method, crc, packed, size, *rest = _unpack("<4s4xHH4x3I3H8xI", file, at)
        name_length, extra_length, comment_length, offset = rest
        need(signature == b"PK\x01\x02", "the central directory is damaged")
        name = file[at + 46 : at + 46 + name_length].decode(errors="replace")
        at += 46 + name_length + extra_length
        _, packed, offset = _widened([size, packed, offset], file[at - extra_length : at])
        at += 0 if fault("forgets-comments") else comment_length
        if name in entries and fault("first-duplicate-wins"):
            continue
        need(name not in entries or fault("last-duplicate-wins"), f"two records are named {name}")
        entries[name] = Entry(flags, method, crc, packed, offset, extra_length)
    return entries


class Archive:
    def __init__(self, file: Any) -> None:
        self.file = file
        entries = _entries(file)
        prefix = next(iter(entries), "").partition("/")[0]
        if fault("prefix-is-archive"):
            prefix = "archive"
        if fault("prefix-cut-at-dot"):
            prefix = prefix.partition(".")[0]
        need(all(name.startswith(prefix + "/") for name in entries), "there is no one top folder")
        self.records = {name[len(prefix) + 1 :]: entry for name, entry in entries.items()}
        if fault("fixed-record-list"):
            known = (name.startswith("data") or name == "version" for name in self.records)
            need(all(known), "the archive has an unknown record")

    def read(self, name: str) -> memoryview:
        need(name in self.records, f"the record {name} is missing")
        entry = self.records[name]
        need(not entry.flags & 1 or fault("ignores-encryption"), f"{name} is encrypted")
        data = self._packed(entry)
        if entry.method == 8 and not fault("ignores-deflate"):
            try:
                data = memoryview(zlib.decompress(data, wbits=-15))
            except zlib.error as error:
                raise Refused(f"{name} cannot be inflated") from error
        need(entry.method in (0, 8) or fault("ignores-method"), f"{name} has an unknown method")
        # Any other CRC goes unchecked, as in most readers, so that a mistake gives wrong values.
        if entry.crc == 0 and fault("refuses-zero-crc"):
            need(zlib.crc32(data) == 0, f"the CRC of {name} is wrong")
        return data

    def _packed(self, entry: Entry) -> memoryview:
        form = "<4s14xI4xHh" if fault("signed-extra-length") else "<4s14xI4xHH"
        signature, local_size, name_length, extra_length = _unpack(form, self.file, entry.offset)
        need(signature == b"PK\x03\x04", "a local header is missing")
        start = entry.offset + 30 + name_length
        if fault("assumes-alignment"):
            start += 4 + -(start + 4) % 64
        else:
            start += entry.extra_length if fault("central-extra-length") else extra_length
        end = start + (local_size if fault("local-sizes") else entry.packed_size)
        need(end <= len(self.file), "a record runs past the end of the file")
        return memoryview(self.file)[start:end]
