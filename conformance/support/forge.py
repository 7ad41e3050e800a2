"""Builds pickles and archives by hand, so that tests need neither torch nor our own writer."""

from __future__ import annotations

import gzip
import io
import struct
import tarfile
import zipfile
from collections.abc import Iterable, Sequence

Members = Iterable[tuple[str, bytes]]

LEGACY_HEADER = (
    b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19."
    b"\x80\x02M\xe9\x03."
    b"\x80\x02}(X\x0d\0\0\0little_endian\x88u."
)


def integer(value: int) -> bytes:
    return b"\x8a\x09" + value.to_bytes(9, "little", signed=True)


def text(value: str) -> bytes:
    return b"X" + struct.pack("<I", len(value.encode())) + value.encode()


def tuple_of(*items: bytes) -> bytes:
    return b"(" + b"".join(items) + b"t"


def pickle(body: bytes) -> bytes:
    return b"\x80\x02" + body + b"."


def storage(key: str, count: int, legacy: bool = False) -> bytes:
    """A reference to `count` float32 values."""
    fields = [text("storage"), b"ctorch\nFloatStorage\n", text(key), text("cpu"), integer(count)]
    return tuple_of(*fields, b"N" if legacy else b"") + b"Q"


def tensor(on: bytes, size: Sequence[int], stride: Sequence[int], offset: int = 0) -> bytes:
    shape = [tuple_of(*map(integer, dims)) for dims in (size, stride)]
    hooks = b"ccollections\nOrderedDict\n)R"
    arguments = tuple_of(on, integer(offset), *shape, b"\x89", hooks)
    return b"ctorch._utils\n_rebuild_tensor_v2\n" + arguments + b"R"


def records(body: bytes, *storages: bytes) -> dict[str, bytes]:
    """The records of a checkpoint whose pickle holds `body`."""
    data = {f"data/{key}": values for key, values in enumerate(storages)}
    return {"data.pkl": pickle(body), "byteorder": b"little", **data, "version": b"3\n"}


def under(folder: str, members: dict[str, bytes]) -> list[tuple[str, bytes]]:
    return [(folder + name, data) for name, data in members.items()]


def zipped(members: Members, method: int = zipfile.ZIP_STORED, zip64: bool = False) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in members:
            info = zipfile.ZipInfo(name)
            info.compress_type = method
            with archive.open(info, "w", force_zip64=zip64) as member:
                member.write(data)
    return out.getvalue()


def checkpoint(body: bytes, *storages: bytes, method: int = zipfile.ZIP_STORED) -> bytes:
    return zipped(under("archive/", records(body, *storages)), method)


def tarred(members: Members, style: int = tarfile.PAX_FORMAT) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=style) as archive:
        for name, data in members:
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return out.getvalue()


def gzipped(data: bytes) -> bytes:
    return gzip.compress(data, mtime=0)


def without_crcs(archive: bytes) -> bytes:
    """The archive with 0 for each CRC of its central directory."""
    changed = bytearray(archive)
    at = changed.find(b"PK\1\2")
    while 0 <= at < len(changed) - 20:
        changed[at + 16 : at + 20] = bytes(4)
        at = changed.find(b"PK\1\2", at + 46)
    return bytes(changed)


def claiming(archive: bytes, name: str, size: int) -> bytes:
    """The archive, with its directory giving `size` for what record `name` inflates to."""
    at = archive.rindex(name.encode()) - 46 + 24
    return archive[:at] + struct.pack("<I", size) + archive[at + 4 :]
