"""Persistent ids, and storages that tensors share."""

from __future__ import annotations

from conformance.corpus.generator.case import Topic
from conformance.corpus.generator.edits import add_record, altered, drop_records, replace, rezip
from corpus.cases.common import ONE, TWELVE, TWO, WINDOW, between

topic = Topic("storage", rules="storage.sharing")
valid, invalid, either = topic.valid, topic.invalid, topic.either
BASE = "base = torch.arange(1., 13.)\n"
KEYS = "storage.keys"

valid(
    "shared-halves",
    BASE + "{'a': base[:6], 'b': base[6:]}",
    "Caches the tensor by storage key, or reads a storage only once.",
)
valid(
    "shared-out-of-order",
    BASE + "{'c': base[8:], 'a': base[:4], 'b': base[4:8]}",
    "Takes views to follow each other in their storage, and ignores their offsets.",
)
valid(
    "shared-overlapping",
    BASE + "{'a': base[:8], 'b': base[3:11]}",
    "Moves the data out of a storage for its first view.",
)
valid(
    "shared-transposed",
    BASE + "{'t': base.view(3, 4).t(), 'w': base.view(4, 3)}",
    "Reorders a storage in place, or caches by key and shape.",
)
valid(
    "shared-square",
    "square = torch.arange(1., 10.).reshape(3, 3)\n{'w': square, 't': square.t()}",
    "Takes two views with one key, offset and shape to be the same tensor.",
)
valid(
    "shared-small-view-first",
    BASE + "{'head': base[:2], 'all': base}",
    "Sizes a storage by the first view of it.",
)
valid(
    "shared-far-apart",
    BASE + "{'a': base[:6], 'other': torch.arange(21., 33.), 'b': base[6:]}",
    "Numbers storages by use, or remembers only the last.",
    rules="storage.sharing storage.keys",
)
valid(
    "tied",
    BASE + "{'encoder': base.view(3, 4), 'decoder': base.view(3, 4)}",
    "Drops the second of two tied weights as a duplicate.",
)
valid(
    "shared-untyped",
    "raw = torch.arange(1, 17, dtype=torch.uint8)\n"
    "{'u16': raw.view(torch.uint16), 'u32': raw.view(torch.uint32)[1:], 'u8': raw}",
    "Keeps one dtype for each key, though untyped storages mix with each other and with uint8.",
    rules="storage.one-dtype storage.sharing",
)
valid(
    "empty-under-two-dtypes",
    "empty = torch.zeros(0)\n{'f': empty, 'i': empty.view(torch.int32)}",
    "Keeps one dtype for each key, though an empty storage may have several.",
    rules="storage.one-dtype",
)
valid(
    "twelve",
    TWELVE,
    "Finds a record by a prefix or suffix of its name, or sorts the keys as text.",
    rules=KEYS,
)
valid(
    "three-hundred",
    "{f'layer{i}': torch.tensor([i + 1., -i - 1.]) for i in range(300)}",
    "Holds a key or a count of records in one byte, or lacks LONG_BINPUT.",
    rules="storage.keys pickle.memo",
)
valid(
    "bare-typed",
    between("torch.arange(11, 15).storage()"),
    "Expects every persistent id to be the first argument of a tensor.",
    rules="storage.persistent-id",
)
valid(
    "bare-untyped",
    between("torch.arange(11, 15).untyped_storage()"),
    "Knows UntypedStorage only in _rebuild_tensor_v3.",
    rules="storage.persistent-id storage.class",
)
valid(
    "bare-then-viewed",
    BASE + "{'storage': base.storage(), 'w': base[2:5]}",
    "Loses a storage that was first seen outside a tensor.",
)
for name, location in {"mps": "mps", "second-gpu": "cuda:1", "xpu": "xpu:0"}.items():
    valid(
        f"location-{name}",
        TWO,
        "Accepts only the locations that it has seen, though the data is the same for all.",
        location=location,
        rules="storage.location",
    )
valid(
    "named-key",
    ONE,
    "Parses the storage key as a number.",
    replace("BINUNICODE '0'", "BINUNICODE 'weights'"),
    rezip("its record was renamed to match", altered("data/0", name="archive/data/weights")),
    rules=KEYS,
    features="rezipped",
)
valid(
    "keys-out-of-order",
    "{'a': torch.arange(1., 4.), 'b': torch.arange(4., 7.)}",
    "Counts storages as it meets them, and never looks at the key.",
    replace("BINUNICODE '0'", "BINUNICODE '7'"),
    rezip("its record was renamed to match", altered("data/0", name="archive/data/7")),
    rules=KEYS,
    features="rezipped",
)
valid(
    "key-with-leading-zero",
    ONE,
    "Turns the key into a number and back.",
    replace("BINUNICODE '0'", "BINUNICODE '007'"),
    rezip("its record was renamed to match", altered("data/0", name="archive/data/007")),
    rules=KEYS,
    features="rezipped",
)
valid(
    "unused-record",
    TWO,
    "Pairs storages with records by their position.",
    add_record("archive/data/9", bytes(range(1, 13))),
    rules="record.extra storage.keys",
    features="rezipped",
)
valid(
    "cuda-class",
    ONE,
    "Demands the module torch for a storage class, where old files have torch.cuda.",
    replace("GLOBAL 'torch FloatStorage'", "GLOBAL 'torch.cuda FloatStorage'"),
    rules="storage.class",
    features="old-rebuild",
)


def resized(change: int) -> dict[str, object]:
    return {"data": lambda record: (record.data + bytes(range(1, 9)))[: len(record.data) + change]}


SIZE, PID = "storage.size", "storage.persistent-id"
invalid(
    "missing",
    TWO,
    "The record of the second storage is absent.",
    "Fills a missing storage with zeros, or leaves its tensor out in silence.",
    drop_records("data/1"),
    rules="storage.record",
)
invalid(
    "missing-first",
    TWELVE,
    "data/0 is absent, though data/10 is there.",
    "Settles for another record whose name ends alike.",
    drop_records("data/0"),
    rules="storage.record",
)
invalid(
    "short",
    ONE,
    "The record lacks its last element.",
    "Pads a short read with zeros, or reads on into the next header.",
    rezip("data/0 lost 4 bytes", altered("data/0", **resized(-4))),
    rules=SIZE,
)
invalid(
    "short-by-one-byte",
    ONE,
    "The record lacks its last byte.",
    "Rounds a record's length up to whole elements.",
    rezip("data/0 lost 1 byte", altered("data/0", **resized(-1))),
    rules=SIZE,
)
invalid(
    "emptied",
    ONE,
    "The record has no bytes at all.",
    "Takes an empty record to mean zeros.",
    rezip("data/0 was emptied", altered("data/0", data=b"")),
    rules=SIZE,
)
invalid(
    "short-past-the-view",
    WINDOW,
    "The record is shorter than its count, though the one view of it fits.",
    "Never compares the record with the count in the persistent id.",
    rezip("data/0 lost 8 bytes", altered("data/0", **resized(-8))),
    rules=SIZE,
    tier="extended",
)
invalid(
    "huge-count",
    ONE,
    "The count is 2^40, and the record has 48 bytes.",
    "Allocates what the count says before looking at the record.",
    replace("BININT1 12", f"LONG1 {2**40}"),
    rules=SIZE,
    tier="extended",
)
invalid(
    "count-overflows",
    ONE,
    "The count, times 4, is the record's length modulo 2^64.",
    "Lets the product of count and element size wrap around.",
    replace("BININT1 12", f"LONG1 {2**62 + 12}"),
    rules=SIZE,
    tier="exotic",
)
invalid(
    "negative-count",
    ONE,
    "The count is -12.",
    "Takes a negative count as unsigned, or ignores it.",
    replace("BININT1 12", "BININT -12"),
    rules=PID,
    tier="extended",
)
invalid(
    "wrong-tag",
    ONE,
    "The persistent id starts with 'tensor', not 'storage'.",
    "Never looks at the first item of a persistent id.",
    replace("BINUNICODE 'storage'", "BINUNICODE 'tensor'"),
    rules=PID,
    tier="extended",
)
invalid(
    "id-too-short",
    ONE,
    "The persistent id has no count.",
    "Indexes a tuple without checking its length.",
    replace("BININT1 12", ""),
    rules=PID,
)
invalid(
    "id-not-a-tuple",
    ONE,
    "The persistent id is a string.",
    "Casts the persistent id without checking its type.",
    replace("BINPERSID", "POP; BINUNICODE '0'; BINPERSID"),
    rules=PID,
    tier="extended",
)
invalid(
    "unknown-class",
    ONE,
    "The storage class is torch.QuadStorage, which does not exist.",
    "Falls back to float32 for a class that it does not know.",
    replace("GLOBAL 'torch FloatStorage'", "GLOBAL 'torch QuadStorage'"),
    rules="storage.class",
)
invalid(
    "class-is-a-string",
    ONE,
    "The storage class is a string, not a global.",
    "Casts the class without checking its type.",
    replace("GLOBAL 'torch FloatStorage'", "BINUNICODE 'FloatStorage'"),
    rules="storage.class",
    tier="extended",
)
either(
    "too-long",
    ONE,
    "The record has 8 bytes more than its count needs.",
    "Sizes a tensor by its record, or aligns it to the record's end.",
    rezip("data/0 gained 8 bytes", altered("data/0", **resized(8))),
    rules="storage.excess",
)
