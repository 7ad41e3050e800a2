"""A ZIP writer that lays records out as torch does, unless it is told to differ in some way."""

from __future__ import annotations

import bz2
import io
import struct
import zipfile
import zlib
from dataclasses import dataclass

STORED, DEFLATE, BZIP2 = 0, 8, 12
_MAX16, _MAX32 = 0xFFFF, 0xFFFFFFFF
_HAS_DESCRIPTOR, _UTF8 = 0x8, 0x800


@dataclass(frozen=True)
class Record:
    name: str
    data: bytes = b""
    method: int = STORED
    level: int = 6
    flags: int = 0
    central_extra: bytes = b""
    comment: bytes = b""
    listed: bool = True  # In the central directory.
    # Each of these replaces a true value.
    packed: bytes | None = None
    crc: int | None = None
    size: int | None = None
    offset: int | None = None
    local_name: str | None = None
    signature: bytes = b"PK\x03\x04"


@dataclass(frozen=True)
class Layout:
    padding: bool = True
    descriptors: bool = True  # Without them, the local headers hold the CRCs and sizes.
    descriptor_signature: bool = True
    zip64_sizes: bool = False
    zip64_offsets: bool = False
    zip64_end: bool = True
    capped_end: bool = False  # The plain end record then holds only its "see zip64" values.
    reversed_directory: bool = False
    gap: bytes = b""  # After each record.
    comment: bytes = b""


def unpack(file: bytes) -> list[Record]:
    with zipfile.ZipFile(io.BytesIO(file)) as archive:
        return [Record(info.filename, archive.read(info)) for info in archive.infolist()]


def _compress(record: Record) -> bytes:
    if record.packed is not None:
        return record.packed
    if record.method == DEFLATE:
        compressor = zlib.compressobj(record.level, wbits=-15)
        return compressor.compress(record.data) + compressor.flush()
    return bz2.compress(record.data) if record.method == BZIP2 else record.data


def _zip64_extra(values: list[int]) -> bytes:
    return struct.pack(f"<HH{len(values)}Q", 1, 8 * len(values), *values) if values else b""


class _Entry:
    """A record at its place in the file."""

    def __init__(self, record: Record, layout: Layout, offset: int) -> None:
        self.record, self.layout, self.offset = record, layout, offset
        self.packed = _compress(record)
        self.crc = zlib.crc32(record.data) if record.crc is None else record.crc
        true_sizes = [len(self.packed), len(record.data)]
        self.sizes = true_sizes if record.size is None else [record.size] * 2
        self.described = layout.descriptors and bool(record.data)
        self.flags = _UTF8 | record.flags | (_HAS_DESCRIPTOR if self.described else 0)

    def _shared_fields(self, known: bool) -> bytes:
        sizes = [_MAX32] * 2 if self.layout.zip64_sizes else self.sizes
        sums = [self.crc, *sizes] if known else [0, 0, 0]
        return struct.pack("<5H3I", 0, self.flags, self.record.method, 0, 0, *sums)

    def local(self) -> bytes:
        name = (self.record.local_name or self.record.name).encode()
        extra = _zip64_extra(self.sizes[::-1] if self.layout.zip64_sizes else [])
        if self.layout.padding:
            padding = -(self.offset + 30 + len(name) + len(extra) + 4) % 64
            extra += b"FB" + struct.pack("<H", padding) + b"Z" * padding
        header = self.record.signature + self._shared_fields(known=not self.described)
        header += struct.pack("<HH", len(name), len(extra)) + name + extra
        return header + self.packed + self._descriptor()

    def _descriptor(self) -> bytes:
        if not self.described:
            return b""
        signature = b"PK\x07\x08" if self.layout.descriptor_signature else b""
        form = "<IQQ" if self.layout.zip64_sizes else "<III"
        return signature + struct.pack(form, self.crc, *self.sizes)

    def central(self) -> bytes:
        record, name = self.record, self.record.name.encode()
        offset = self.offset if record.offset is None else record.offset
        wide = self.sizes[::-1] if self.layout.zip64_sizes else []
        if self.layout.zip64_offsets:
            wide, offset = [*wide, offset], _MAX32
        extra = record.central_extra + _zip64_extra(wide)
        lengths = len(name), len(extra), len(record.comment)
        fields = self._shared_fields(known=True) + struct.pack("<5HII", *lengths, 0, 0, 0, offset)
        return b"PK\x01\x02\0\0" + fields + name + extra + record.comment


def _end_records(layout: Layout, count: int, size: int, start: int) -> bytes:
    end = b""
    if layout.zip64_end:
        end += b"PK\x06\x06" + struct.pack("<QHHII", 44, 0x031E, 45, 0, 0)
        end += struct.pack("<4Q", count, count, size, start)
        end += b"PK\x06\x07" + struct.pack("<IQI", 0, start + size, 1)
    if layout.capped_end:
        count, size, start = _MAX16, _MAX32, _MAX32
    fields = struct.pack("<4HIIH", 0, 0, count, count, size, start, len(layout.comment))
    return end + b"PK\x05\x06" + fields + layout.comment


def pack(records: list[Record], layout: Layout) -> bytes:
    body, directory = b"", []
    for record in records:
        entry = _Entry(record, layout, len(body))
        body += entry.local() + layout.gap
        if record.listed:
            directory.append(entry.central())
    listing = b"".join(directory[::-1] if layout.reversed_directory else directory)
    return body + listing + _end_records(layout, len(directory), len(listing), len(body))
