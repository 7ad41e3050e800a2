"""Archives that a general ZIP library sees otherwise than torch.load does."""

import dataclasses
import struct
import zlib

from conformance.corpus.generator.archive import Record
from conformance.corpus.generator.case import Edit, Topic
from conformance.corpus.generator.edits import altered, rezip

topic = Topic("directory", features="rezipped", tier="exotic")
# As long as the tensor before it, so that taking one for the other gives no error.
THREE = "torch.arange(11., 14.)"


def swap_by_unicode_path(records: list[Record]) -> list[Record]:
    other = {"archive/data/0": b"archive/data/1", "archive/data/1": b"archive/data/0"}

    def renamed(record: Record) -> Record:
        field = struct.pack("<BI", 1, zlib.crc32(record.name.encode())) + other[record.name]
        extra = struct.pack("<HH", 0x7075, len(field)) + field
        return dataclasses.replace(record, central_extra=extra)

    return [renamed(record) if record.name in other else record for record in records]


def unused(text: str, record: Record) -> Edit:
    return rezip(f"a record was added that {text}", lambda records: [*records, record])


topic.carried(
    "unicode-path-field",
    THREE,
    "Takes a record's name from an extra field, and so swaps two tensors.",
    rezip("two storages got each other's names in a Unicode path field", swap_by_unicode_path),
    rules="zip.directory",
)
topic.carried(
    "ragged-extra-field",
    THREE,
    "Refuses an archive for stray bytes after an extra field that it has no use for.",
    rezip(
        "three bytes were put after an extra field",
        altered("data/1", central_extra=b"XY\x00\x00\x01\x02\x03"),
    ),
    rules="zip.directory zip.headers",
)
topic.carried(
    "prefix-is-not-utf8",
    THREE,
    "Refuses a name that is flagged as UTF-8 and is not.",
    Edit(
        "the top folder got a Latin-1 letter",
        lambda file: file.replace(b"archive/", b"arch\xefve/"),
    ),
    rules="zip.prefix",
)
for name, (what, damaged) in {
    "encrypted": ("is encrypted", Record("archive/notes", b"secret", flags=1)),
    "unknown-method": ("has method 93", Record("archive/notes", b"packed", method=93)),
    "wrong-crc": ("is a storage with a wrong CRC", Record("archive/data/9", b"1234", crc=1)),
}.items():
    topic.carried(
        f"unused-{name}",
        THREE,
        "Refuses a file for a record that nothing in it uses.",
        unused(what, damaged),
        rules="record.extra",
    )
