"""What people download in place of a checkpoint: a pointer to it, or the file inside another."""

from __future__ import annotations

import bz2
import io
import lzma
import struct
import zipfile
import zlib

from conformance.corpus.generator.case import Edit, Topic, carrier
from conformance.corpus.generator.edits import rezip
from corpus.cases.common import SIX
from corpus.cases.file import instead

topic = Topic("file", rules="file.kind", tier="extended")
CARRIER = carrier(SIX)
GUESSES = "Takes whatever is not a ZIP file for a legacy file, or reports an empty checkpoint."


def gzipped(file: bytes) -> bytes:
    """In stored blocks, which every release of zlib writes alike."""
    compressor = zlib.compressobj(0, wbits=31)
    return compressor.compress(file) + compressor.flush()


def zipped(members: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue()


GZIP = Edit("it was compressed with gzip", gzipped)
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'5e' * 32}\nsize 2149\n"
NPY_HEADER = b"{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }".ljust(117) + b"\n"
NPY = b"\x93NUMPY\x01\x00\x76\x00" + NPY_HEADER + struct.pack("<2f", 11, 12)
for name, what, data, tier in (
    ("lfs-pointer", "a Git LFS pointer", POINTER.encode(), "core"),
    (
        "lfs-pointer-crlf",
        "a Git LFS pointer with CRLF",
        POINTER.replace("\n", "\r\n").encode(),
        "extended",
    ),
    ("json-error", "a server's error in JSON", b'{"error": "Entry not found"}\n', "extended"),
    ("zeros", "2,048 zero bytes", bytes(2048), "extended"),
    ("gguf", "an empty GGUF file", b"GGUF" + struct.pack("<IQQ", 3, 0, 0), "extended"),
    ("npy", "a numpy array file", NPY, "extended"),
):
    topic.invalid(name, CARRIER, f"The file is {what}.", GUESSES, instead(what, data), tier=tier)
topic.invalid(
    "npz",
    CARRIER,
    "The file is a ZIP archive of numpy arrays.",
    "Takes any ZIP file for a checkpoint, and reports it as empty.",
    instead("a numpy archive", zipped({"w.npy": NPY})),
)
for name, edit in {
    "gzip": GZIP,
    "bzip2": Edit("it was compressed with bzip2", bz2.compress),
    "xz": Edit("it was compressed with xz", lzma.compress),
}.items():
    topic.invalid(name, CARRIER, f"The checkpoint is compressed with {name}.", GUESSES, edit)
topic.invalid(
    "gzip-of-legacy",
    CARRIER,
    "The legacy checkpoint is compressed with gzip.",
    "Searches for the magic number, and reads on from there.",
    GZIP,
    legacy=True,
)
topic.invalid(
    "inside-a-zip",
    CARRIER,
    "The checkpoint is a member of another ZIP archive.",
    "Reports an empty checkpoint, or mixes the records of the two archives.",
    Edit("it was put in a ZIP archive", lambda file: zipped({"run/model.pt": file})),
)


def other(file: bytes) -> bytes:
    return file.replace(struct.pack("<f", 11), struct.pack("<f", 99))


UNPADDED = rezip("it was packed without padding", padding=False)
# Two saves into one open file
topic.carried(
    "joined-legacy",
    SIX,
    "Finds the data by counting back from the end, and gives that of the second checkpoint.",
    Edit("a copy with 99 in place of 11 was appended", lambda file: file + other(file)),
    rules="legacy.data",
    legacy=True,
    tier="exotic",
)
topic.carried(
    "joined-zip",
    SIX,
    "Applies the offsets of the second archive's directory to the first archive.",
    Edit("a copy without padding was appended", lambda file: file + UNPADDED.apply(file)),
    fault="The file is two archives, one after the other.",
    rules="zip.directory",
    features="rezipped",
    tier="exotic",
)
