"""The small records beside the pickle."""

from conformance.corpus.generator.case import Topic
from conformance.corpus.generator.edits import add_record, altered, drop_records, rezip, set_record
from corpus.cases.common import TWO

topic = Topic("record", features="rezipped")
valid, invalid, either = topic.valid, topic.invalid, topic.either
VERSION, ORDER = "record.version", "record.byteorder"

valid(
    "only-the-required",
    TWO,
    "Demands a record that older releases do not write.",
    drop_records(".*", "byteorder"),
    rules="record.byteorder record.format-version record.storage-alignment record.serialization-id",
    imitates=True,
    features="",
)
valid(
    "late-byteorder",
    TWO,
    "Expects byteorder before the storages.",
    late_byteorder=True,
    rules="record.byteorder record.order",
    features="",
    tier="exotic",
)
valid(
    "extra",
    TWO,
    "Refuses a record that is not on its list, and so every later release.",
    add_record("archive/notes.txt", b"trained on Tuesday\n"),
    rules="record.extra",
)
valid(
    "extra-pickle",
    TWO,
    "Takes the first name that ends in .pkl, or in data.pkl, for the pickle.",
    add_record("archive/extra/metadata.pkl", b"\x80\x02N.", index=0),
    rules="record.pickle record.extra",
)
valid(
    "version-2-first",
    TWO,
    "Demands version 3, or data.pkl as the first record, unlike torch 1.5.",
    drop_records(".*", "byteorder", "version"),
    add_record("archive/version", b"2\n", index=0),
    rules="record.version record.order",
    imitates=True,
    features="",
)
valid(
    "version-without-newline",
    TWO,
    "Compares the version as text.",
    set_record("version", b"3"),
    rules=VERSION,
)
valid(
    "version-in-data-folder",
    TWO,
    "Looks for the version in one place only.",
    rezip("version was renamed to .data/version", altered("version", name="archive/.data/version")),
    rules=VERSION,
)
valid(
    "any-serialization-id",
    TWO,
    "Checks the id, which depends on the machine that saved the file.",
    set_record(".data/serialization_id", b"1234567890" * 4),
    rules="record.serialization-id",
)
valid(
    "later-format-version",
    TWO,
    "Refuses a .format_version that it has not seen.",
    set_record(".format_version", b"9"),
    rules="record.format-version",
)
valid(
    "alignment-is-untrue",
    TWO,
    "Computes offsets from .storage_alignment.",
    set_record(".storage_alignment", b"4096"),
    rules="record.storage-alignment zip.data-offset",
)

invalid(
    "no-pickle",
    TWO,
    "The archive has no data.pkl.",
    "Reports an empty checkpoint.",
    drop_records("data.pkl"),
    rules="record.pickle",
    features="",
)
either(
    "version-11",
    TWO,
    "The version is 11, above any that torch knows.",
    "Reads a container from the future.",
    set_record("version", b"11\n"),
    rules=VERSION,
)
either(
    "version-is-no-number",
    TWO,
    "The version is abc.",
    "Never reads the version.",
    set_record("version", b"abc\n"),
    rules=VERSION,
)
invalid(
    "unknown-byteorder",
    TWO,
    "The byte order is middle.",
    "Takes any byte order but big as little.",
    set_record("byteorder", b"middle"),
    rules=ORDER,
    features="",
    tier="extended",
)
either(
    "no-version",
    TWO,
    "The archive has no version record, which torch.load demands.",
    "Counts on a fixed number of records.",
    drop_records("version"),
    rules=VERSION,
)
invalid(
    "byteorder-with-newline",
    TWO,
    "The byte order is little and a newline, which torch.load refuses.",
    "Takes any byte order but little as big.",
    set_record("byteorder", b"little\n"),
    rules=ORDER,
    features="",
    tier="exotic",
)
either(
    "alignment-is-no-number",
    TWO,
    ".storage_alignment is abc, which torch.load refuses.",
    "Computes offsets from an alignment of 0.",
    set_record(".storage_alignment", b"abc"),
    rules="record.storage-alignment",
)
