"""The ZIP container: torch's own layouts, those of other tools, and damaged ones."""

from __future__ import annotations

import struct
from typing import Any

from conformance.corpus.generator.archive import BZIP2, DEFLATE, Record
from conformance.corpus.generator.case import Edit, Topic
from conformance.corpus.generator.edits import add_record, altered, rezip
from corpus.cases.common import ONE, TWELVE, TWO, byte_ramp

topic = Topic("zip")
valid, invalid, either = topic.valid, topic.invalid, topic.either
PREFIX, OFFSET, HEADERS, DIRECTORY = "zip.prefix", "zip.data-offset", "zip.headers", "zip.directory"
PLAIN: dict[str, Any] = {"padding": False, "descriptors": False, "zip64_end": False}
TIMESTAMP = struct.pack("<HHBI", 0x5455, 5, 1, 1_700_000_000)


def rezipped(
    name: str, expression: str, catches: str, edit: Edit, rules: str, more: str = ""
) -> None:
    valid(name, expression, catches, edit, rules=rules, features=f"rezipped {more}")


def holding(data: bytes) -> str:
    """A storage with these bytes, between two others."""
    middle = f"torch.tensor(list({data!r}), dtype=torch.uint8)"
    return f"[torch.arange(1., 4.), {middle}, torch.arange(4., 9.)]"


valid(
    "prefix-from-file-name",
    TWO,
    "Assumes that the top folder is archive, or is named as the file is now.",
    file_name="model.pt",
    rules=PREFIX,
)
valid(
    "prefix-with-dots-and-spaces",
    TWO,
    "Cuts the top folder's name at a dot or a space.",
    file_name="my model v1.5 (final).ckpt",
    rules=PREFIX,
)
valid(
    "prefix-is-data",
    TWO,
    "Finds storages by the first data/ in a name.",
    file_name="data.pt",
    rules=PREFIX,
)
valid(
    "prefix-is-data-pkl",
    TWO,
    "Finds the pickle by searching names for data.pkl.",
    file_name="data.pkl.pt",
    rules=PREFIX,
)
valid(
    "prefix-is-long",
    TWO,
    "Has a buffer of 128 or 255 bytes for a record's name.",
    file_name="n" * 248 + ".pt",
    rules=PREFIX,
)
valid(
    "every-padding",
    "[torch.arange(n, 2 * n, dtype=torch.uint8) for n in range(1, 65)]",
    "Mishandles a padding of 0 or 63 bytes, or takes its length from the central directory.",
    rules="zip.data-offset zip.alignment",
)
valid(
    "data-like-a-descriptor",
    holding(b"PK\x07\x08" + bytes(range(1, 21))),
    "Finds the end of a record by searching for the descriptor's signature.",
    rules="zip.directory record.serialization-id",
)
valid(
    "data-like-headers",
    holding(b"PK\x03\x04" + b"\x01" * 30 + b"PK\x01\x02" + b"\x02" * 46),
    "Finds records by searching for signatures.",
    rules=DIRECTORY,
)
valid(
    "data-like-an-end-record",
    holding(b"PK\x06\x06" + b"\x01" * 52 + b"PK\x05\x06" + bytes(18)),
    "Takes the first end record in the file, not the last.",
    rules=DIRECTORY,
)
valid(
    "data-like-padding",
    holding(b"ZZZZFB\x02\x00ZZ\x01"),
    "Finds the data by skipping the letter Z.",
    rules=OFFSET,
)
valid(
    "no-crc",
    TWO,
    "Refuses the zero CRCs that torch writes when they are switched off.",
    crc=False,
    rules="zip.crc",
)
valid(
    "alignment-4096",
    TWO,
    "Rounds to 64 bytes, and ignores the length of the extra field.",
    alignment=4096,
    rules="zip.alignment record.storage-alignment zip.data-offset",
)
valid(
    "alignment-1",
    TWO,
    "Assumes that data starts at a multiple of 64, or of its element size.",
    alignment=1,
    rules="zip.alignment record.storage-alignment zip.data-offset",
)
valid(
    "alignment-65536",
    ONE,
    "Reads the length of the extra field as signed.",
    alignment=65536,
    rules="zip.alignment zip.data-offset",
)
valid(
    "skip-data",
    TWO,
    "Refuses storages that are holes, with zero CRCs.",
    skip_data=True,
    rules="zip.crc",
)

rezipped(
    "unaligned",
    TWELVE,
    "Computes offsets from .format_version, or assumes aligned data.",
    rezip("it was packed as zipfile does, with no padding, descriptors or zip64 records", **PLAIN),
    "zip.alignment zip.data-offset record.format-version",
)
rezipped(
    "no-descriptors",
    TWO,
    "Expects a descriptor after each record.",
    rezip("the sizes were moved into the local headers", descriptors=False),
    HEADERS,
)
rezipped(
    "descriptors-without-signature",
    TWO,
    "Walks the local headers, and expects descriptors of 16 bytes.",
    rezip("the descriptors lost their signatures", descriptor_signature=False),
    HEADERS,
)
rezipped(
    "no-zip64-end",
    TWO,
    "Demands the zip64 end records, which only torch writes in a small file.",
    rezip("the zip64 end records were left out", zip64_end=False),
    "zip.zip64",
)
rezipped(
    "zip64-end-only",
    TWO,
    "Reads the plain end record alone, which fails past 65,535 records or 4 GiB.",
    rezip("the plain end record was set to defer to the zip64 one", capped_end=True),
    "zip.zip64",
    "zip64",
)
rezipped(
    "zip64-sizes",
    TWO,
    "Ignores the zip64 extra field.",
    rezip("the sizes were moved into zip64 fields", zip64_sizes=True),
    "zip.zip64",
    "zip64",
)
rezipped(
    "zip64-offsets",
    TWO,
    "Expects sizes in a zip64 field that holds only an offset.",
    rezip("the offsets were moved into zip64 fields", zip64_offsets=True),
    "zip.zip64",
    "zip64",
)
rezipped(
    "zip64-after-another-field",
    TWO,
    "Expects the zip64 field to be the first extra field, or its offset to come first.",
    rezip(
        "sizes and offsets were moved into zip64 fields, behind a timestamp",
        altered("*", central_extra=TIMESTAMP),
        zip64_sizes=True,
        zip64_offsets=True,
    ),
    "zip.zip64",
    "zip64",
)
rezipped(
    "central-extra",
    TWO,
    "Adds the central extra field's length to find the data, or forgets it between entries.",
    rezip("each central entry gained a timestamp", altered("*", central_extra=TIMESTAMP)),
    OFFSET,
)
rezipped(
    "record-comments",
    TWO,
    "Forgets the comment when it steps to the next central entry.",
    rezip("each central entry gained a comment", altered("*", comment=b"a comment")),
    DIRECTORY,
)
rezipped(
    "archive-comment",
    TWO,
    "Expects the end record in the last 22 bytes.",
    rezip("the archive gained a comment", comment=b"a comment"),
    DIRECTORY,
)
rezipped(
    "long-archive-comment",
    ONE,
    "Searches only the last few kilobytes for the end record.",
    rezip("the archive gained a comment of 60,000 bytes", comment=b"-" * 60000),
    DIRECTORY,
)
rezipped(
    "trailing-bytes",
    TWO,
    "Demands that the file end with its end record.",
    Edit("512 zero bytes were appended", lambda file: file + bytes(512)),
    DIRECTORY,
)
rezipped(
    "gaps",
    TWO,
    "Walks the local headers, and ignores the central directory.",
    rezip("7 bytes were put after each record", gap=b"\x01" * 7),
    DIRECTORY,
)
rezipped(
    "records-reversed",
    TWELVE,
    "Expects data.pkl first, or storages in order.",
    rezip("the records were reversed", lambda records: records[::-1]),
    "record.order",
)
rezipped(
    "directory-reversed",
    TWELVE,
    "Takes a record to end where the next entry's begins.",
    rezip("the central directory was reversed", reversed_directory=True),
    "zip.directory record.order",
)
rezipped(
    "folder-entries",
    TWO,
    "Takes the entry of a folder for a record.",
    rezip(
        "entries for the folders were added",
        lambda records: [Record("archive/"), Record("archive/data/"), *records],
        **PLAIN,
    ),
    "record.extra zip.prefix",
)
rezipped(
    "stale-record",
    TWO,
    "Walks the local headers, and finds a record that the directory has dropped.",
    rezip(
        "an old copy of data/0, which the directory does not list, was put first",
        lambda records: [Record("archive/data/0", b"\x3f" * 12, listed=False), *records],
    ),
    DIRECTORY,
)
rezipped(
    "deflated",
    TWO,
    "Returns compressed bytes as the data.",
    rezip("every record was deflated", altered("*", method=DEFLATE), **PLAIN),
    "zip.stored",
    "deflate",
)
rezipped(
    "deflated-storage",
    TWO,
    "Takes the method of the first record for all.",
    rezip("data/1 alone was deflated", altered("data/1", method=DEFLATE)),
    "zip.stored",
    "deflate",
)
rezipped(
    "deflated-pickle",
    TWO,
    "Inflates storages but not the pickle.",
    rezip("data.pkl alone was deflated", altered("data.pkl", method=DEFLATE)),
    "zip.stored",
    "deflate",
)
rezipped(
    "deflated-level-0",
    TWO,
    "Maps a record as raw data because it is no smaller than its contents.",
    rezip("the storages were deflated at level 0", altered("data/*", method=DEFLATE, level=0)),
    "zip.stored",
    "deflate",
)
rezipped(
    "deflated-view",
    f"{{'w': {byte_ramp(70000)}[69000::100]}}",
    "Seeks in compressed data, or inflates only the first buffer.",
    rezip("data/0 was deflated", altered("data/0", method=DEFLATE)),
    "zip.stored tensor.offset",
    "deflate",
)
rezipped(
    "deflated-zip64",
    f"{{'w': {byte_ramp(2000)}}}",
    "Swaps the two sizes of a zip64 field.",
    rezip(
        "data/0 was deflated, and the sizes were moved into zip64 fields",
        altered("data/0", method=DEFLATE),
        zip64_sizes=True,
    ),
    "zip.stored zip.zip64",
    "deflate zip64",
)

SILENT = "rezipped silent-damage"
either(
    "wrong-crc",
    TWO,
    "The CRC of data/1 is not that of its bytes, which are intact.",
    "Returns something other than the stored bytes when a CRC fails.",
    rezip("the CRC of data/1 was changed", altered("data/1", crc=0x12345678)),
    rules="zip.crc",
    features=SILENT,
)
either(
    "duplicate-name",
    TWO,
    "data/0 is in the archive twice, with the same bytes.",
    "Joins the two records, or shifts the storages after them.",
    rezip("data/0 was repeated", lambda records: [*records[:5], *records[4:]]),
    rules="zip.unique-names",
    features=SILENT,
)
either(
    "local-name-differs",
    TWO,
    "The local header of data/0 has another, longer name.",
    "Takes the name's length from the central directory to find the data.",
    rezip(
        "data/0 was renamed in its local header",
        altered("data/0", local_name="archive/data/renamed"),
    ),
    rules="zip.headers zip.data-offset",
    features=SILENT,
)
either(
    "upper-case-names",
    TWO,
    "The records are named in upper case, which torch.load ignores.",
    "Finds no records, and reports an empty checkpoint.",
    rezip(
        "the names were put in upper case",
        altered("*", name=lambda record: "archive" + record.name[7:].upper()),
    ),
    rules="record.pickle",
    features="rezipped",
)
either(
    "no-top-folder",
    TWO,
    "The records are at the top of the archive.",
    "Takes data/ for the top folder.",
    rezip("the top folder was dropped", altered("*", name=lambda record: record.name[8:])),
    rules=PREFIX,
    features="rezipped",
)
either(
    "backslashes",
    TWO,
    "The names use backslashes, as some Windows tools write them.",
    "Finds the pickle but not the storages, and goes on.",
    rezip(
        "each slash became a backslash",
        altered("*", name=lambda record: record.name.replace("/", "\\")),
    ),
    rules=PREFIX,
    features="rezipped",
)
either(
    "finder-entries",
    TWO,
    "macOS added a __MACOSX folder beside the top one.",
    "Takes Finder's ._data.pkl for the pickle.",
    add_record("__MACOSX/archive/._data.pkl", b"\x00\x05\x16\x07\x00\x02\x00\x00", index=0),
    rules=PREFIX,
    features="rezipped",
)
invalid(
    "bzip2",
    TWO,
    "The storages are compressed with bzip2, which torch.load lacks.",
    "Takes every method but deflate as stored.",
    rezip("the storages were compressed with bzip2", altered("data/*", method=BZIP2)),
    rules="zip.method",
    features="rezipped",
)
invalid(
    "leading-bytes",
    TWO,
    "64 bytes stand before the archive, so every offset is 64 too small.",
    "Reads each record from 64 bytes too early.",
    Edit("64 bytes were put in front", lambda file: b"\x01" * 64 + file),
    rules="file.kind",
    features="rezipped",
)

invalid(
    "unknown-method",
    TWO,
    "data/1 claims compression method 77.",
    "Never looks at the method.",
    rezip("the method of data/1 was set to 77", altered("data/1", method=77)),
    rules="zip.method",
    tier="extended",
)
invalid(
    "encrypted",
    TWO,
    "data/1 has the flag for encryption, and scrambled bytes.",
    "Returns encrypted bytes as the data.",
    rezip(
        "data/1 was scrambled and flagged",
        altered("data/1", flags=1, data=lambda record: bytes(b ^ 0x5A for b in record.data)),
    ),
    rules="zip.method",
    tier="exotic",
)
invalid(
    "bad-local-signature",
    TWO,
    "The local header of data/1 has no signature.",
    "Trusts the directory's offset without looking at what is there.",
    rezip(
        "the local signature of data/1 was overwritten",
        altered("data/1", signature=b"\x01\x02\x03\x04"),
    ),
    rules=OFFSET,
    tier="extended",
)
invalid(
    "offset-past-the-end",
    TWO,
    "The directory places data/1 beyond the end of the file.",
    "Reads outside the file, or takes a failed read as zeros.",
    rezip("the offset of data/1 was set to 2^20", altered("data/1", offset=2**20)),
    rules=OFFSET,
)
invalid(
    "size-past-the-end",
    TWO,
    "The directory gives data.pkl more bytes than the file has.",
    "Trusts a size from the directory.",
    rezip("the size of data.pkl was set to 2^20", altered("data.pkl", size=2**20)),
    rules=OFFSET,
    tier="extended",
)
invalid(
    "bad-central-signature",
    TWO,
    "The central entries have no signatures.",
    "Parses the directory without checking what it is.",
    Edit(
        "the central signatures were overwritten",
        lambda file: file.replace(b"PK\x01\x02", b"\x01\x02\x03\x04"),
    ),
    rules=DIRECTORY,
    tier="extended",
)
invalid(
    "two-top-folders",
    TWO,
    "data/1 is under another top folder than the rest.",
    "Matches records by the end of their names alone.",
    rezip("data/1 was moved to other/", altered("data/1", name="other/data/1")),
    rules=PREFIX,
    tier="extended",
)
for name, place, rule in (("first", 4, "last"), ("last", 5, "first")):
    invalid(
        f"duplicate-name-{name}",
        (TWO if name == "first" else ONE),
        f"data/0 is in the archive twice, and the {name} copy is empty.",
        f"Takes the {rule} of two records with one name, where another reader takes the other.",
        add_record("archive/data/0", b"", index=place),
        rules="zip.unique-names",
        tier="extended",
    )
