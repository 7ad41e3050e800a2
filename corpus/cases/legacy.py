"""The container from before torch 1.6: five pickles, then the data."""

import struct

from conformance.corpus.generator.assembly import storage, vector
from conformance.corpus.generator.case import Edit, Topic
from conformance.corpus.generator.edits import (
    DATA,
    KEYS,
    MAGIC,
    SYS_INFO,
    VERSION,
    new_pickle,
    on_part,
    replace,
    respell,
)
from corpus.cases.common import FILL, ONE, TWELVE, TWO, between, byte_ramp

topic = Topic("legacy", legacy=True, rules="legacy.data")
valid, invalid, either = topic.valid, topic.invalid, topic.either
HEADER, ORDER = "legacy.header", "legacy.keys"
# The first two of the pinned addresses. As text, the second sorts first.
FIRST, SECOND = "94558312204480", "140213377615872"
KEY_LIST = f"BINUNICODE '{SECOND}'; BINPUT 1; BINUNICODE '{FIRST}'; BINPUT 2"
PYTHON2 = {"BINUNICODE": "SHORT_BINSTRING {!r}", "BININT1": "LONG1 {}"}


def count_is(count: int) -> Edit:
    return on_part(
        f"the first count was set to {count}",
        lambda data: struct.pack("<q", count) + data[8:],
        DATA,
    )


def window(key: str, offset: int, size: int) -> str:
    """A persistent id for a view of the first storage."""
    return storage(FIRST, 12, more=f"BINUNICODE '{key}'; BININT1 {offset}; BININT1 {size}; TUPLE3")


valid(
    "one-tensor",
    ONE,
    "Knows the ZIP container alone, or reads the count as data.",
    rules="legacy.header legacy.data file.kind",
)
valid(
    "state-dict",
    FILL + "filled(nn.Sequential(nn.Linear(3, 2), nn.BatchNorm1d(2))).state_dict()",
    "Cannot read an ordinary checkpoint of torch 1.5 or before.",
    rules="legacy.header legacy.keys legacy.data",
)
valid(
    "bare-tensor",
    "torch.arange(1., 7.)",
    "Takes the first dict, which describes the system, for the object.",
    rules=HEADER,
)
valid("no-storages", "{'epoch': 3}", "Fails on an empty list of keys.", rules=ORDER)
valid(
    "key-order",
    TWELVE,
    "Reads the data in order of first use, or of the keys as numbers.",
    rules=ORDER,
)
valid(
    "offset",
    "{'a': torch.arange(1., 13.)[4:8], 'c': torch.arange(21., 24.), 'd': torch.arange(31., "
    "36.)[:2]}",
    "Guesses a storage's length from its view, and misplaces the next.",
    rules="legacy.data tensor.offset",
)
valid(
    "transposed",
    "{'w': torch.arange(1., 13.).reshape(3, 4).t()}",
    "Follows strides for ZIP files only.",
    rules="legacy.data tensor.strides",
)
valid(
    "shared",
    "base = torch.arange(1., 13.)\n{'a': base[:6], 'other': torch.arange(21., 24.), 'b': base[6:]}",
    "Expects data for each use of a storage, or matches keys by identity.",
    rules="legacy.keys storage.sharing",
)
valid(
    "dtypes",
    "{name: torch.arange(1, 6).to(getattr(torch, name)) for name in ('float16', 'int64', 'uint8', "
    "'float64', 'int16', 'int32')}",
    "Takes the count as bytes, pads the data, or believes that a long has 4 bytes.",
)
valid(
    "later-dtypes",
    "{name: torch.tensor([1, 0, 3]).to(getattr(torch, name)) for name in ('bfloat16', 'bool', "
    "'complex64', 'complex128', 'int8')}",
    "Has a table of element sizes for legacy files that stops at torch 1.0.",
)
valid(
    "long-storage",
    f"{{'a': torch.arange(1., 4.), 'w': {byte_ramp(66000)}}}",
    "Keeps 16 bits of a count, or reads the data through the pickle's buffer alone.",
)
valid(
    "empty",
    "{'a': torch.arange(1., 4.), 'none': torch.zeros(0), 'b': torch.arange(4., 9.)}",
    "Forgets that an empty storage has a count too.",
)
valid(
    "parameter",
    "{'w': nn.Parameter(torch.arange(1., 7.))}",
    "Copies a Parameter's data before the storages have been read.",
    rules="legacy.data tensor.parameter",
)
valid(
    "neg",
    "{'w': torch.tensor([1 + 2j, 3 - 4j]).conj().imag}",
    "Applies the negative bit before the storages have been read.",
    rules="legacy.data tensor.math-bits",
)
valid(
    "hidden-storage",
    between("argparse.Namespace(t=torch.arange(11, 16, dtype=torch.int16))"),
    "Cannot step over the data of a storage that no reported tensor uses.",
)
valid(
    "stop-bytes-inside",
    "{'a.b.': torch.arange(1., 47.), 'n': 46}",
    "Finds the end of a pickle by searching for a full stop.",
    rules="legacy.header pickle.stop",
)
valid(
    "data-like-a-zip",
    r"{'w': torch.tensor(list(b'PK\x03\x04PK\x05\x06' + bytes(18)), dtype=torch.uint8)}",
    "Tells the containers apart by searching for an end record.",
    rules="file.kind",
)
valid(
    "protocol-1",
    TWO,
    "Recognises a legacy file by its first bytes at protocol 2.",
    protocol=1,
    rules="legacy.header pickle.protocol",
)
valid(
    "protocol-3",
    TWO,
    "Compares the protocol's byte too when it looks for the magic number.",
    protocol=3,
    rules="legacy.header pickle.protocol",
)
valid(
    "protocol-4",
    TWO,
    "Keeps one memo for all five pickles, so that MEMOIZE counts on.",
    protocol=4,
    rules="legacy.header pickle.memo",
)
valid(
    "module",
    FILL + between("filled(nn.Linear(2, 1))"),
    "Takes every persistent id for a storage, though a module's class is one too.",
    rules="legacy.module",
)
either(
    "module-unknown",
    "class Net(nn.Module): pass\n" + between("Net()"),
    "The class lives in the script that saved the file.",
    "Runs the source text that the file holds.",
    rules="legacy.module pickle.no-execution",
)
either(
    "untyped-storage",
    "{'w': torch.arange(1, 7).to(torch.uint16), 'b': torch.arange(1., 4.)}",
    "torch saves a newer dtype in this container, but cannot load it.",
    "Takes the count of an untyped storage as elements.",
    rules="legacy.data tensor.dtype",
)
valid(
    "python2",
    TWO,
    "Fails on the strings and long integers of Python 2, which wrote many such files.",
    respell(PYTHON2),
    respell({"BINUNICODE": PYTHON2["BINUNICODE"]}, KEYS),
    rules="pickle.python2 legacy.keys",
    features="python2",
)
valid(
    "unsorted-keys",
    TWO,
    "Sorts the keys itself, and ignores the list.",
    replace(KEY_LIST, f"BINUNICODE '{FIRST}'; BINUNICODE '{SECOND}'", KEYS),
    on_part("the data was reordered to match", lambda data: data[28:] + data[:28], DATA),
    rules=ORDER,
    tier="exotic",
)
valid(
    "big-endian-host",
    TWO,
    "Swaps the data, which is little-endian whatever wrote it.",
    replace("NEWTRUE", "NEWFALSE", SYS_INFO),
    rules="legacy.header legacy.data",
    tier="exotic",
    imitates=True,
)
valid(
    "trailing-bytes",
    TWO,
    "Finds the data by counting back from the end of the file.",
    Edit("16 bytes were appended", lambda file: file + bytes(range(1, 17))),
    tier="exotic",
)
valid(
    "storage-view",
    "{'w': torch.arange(1., 13.)[5:8]}",
    "Ignores the sixth item of a persistent id, or does not add the two offsets.",
    new_pickle(f"EMPTY_DICT; BINUNICODE 'w'; {vector(window('7001', 4, 6), 3, offset=1)}; SETITEM"),
    rules="storage.view",
    features="storage-views",
)
valid(
    "storage-views-shared",
    "base = torch.arange(1., 13.)\n[base[2:5], base[8:], base]",
    "Caches a view under the key of the storage that it is a view of.",
    new_pickle(
        f"EMPTY_LIST; MARK; {vector(window('7001', 2, 3), 3)}; {vector(window('7002', 8, 4), 4)}; "
        f"{vector(storage(FIRST, 12, more='NONE'), 12)}; APPENDS"
    ),
    rules="storage.view storage.sharing",
    features="storage-views",
)

invalid(
    "wrong-magic",
    TWO,
    "The magic number is off by one.",
    "Skips the first pickle unread.",
    on_part(
        "one byte of the magic number was changed",
        lambda magic: magic.replace(b"\x6c", b"\x6d"),
        MAGIC,
    ),
    rules="legacy.header file.kind",
)
invalid(
    "wrong-version",
    TWO,
    "The format's version is 1002.",
    "Skips the second pickle unread.",
    replace("BININT2 1001", "BININT2 1002", VERSION),
    rules=HEADER,
)
invalid(
    "cut-in-the-data",
    TWO,
    "The file lacks its last 4 bytes.",
    "Pads a short read with zeros.",
    Edit("the last 4 bytes were cut", lambda file: file[:-4]),
    rules="file.complete legacy.data",
)
invalid(
    "cut-before-the-data",
    TWO,
    "The file ends after the list of keys.",
    "Returns storages that it never filled.",
    on_part("the data was cut", lambda _: b"", DATA),
    rules="file.complete legacy.data",
)
invalid(
    "cut-in-the-pickle",
    TWO,
    "The file ends inside the object's pickle.",
    "Takes the end of the file for STOP.",
    Edit("it was cut at 250 bytes", lambda file: file[:250]),
    rules="file.complete",
)
invalid(
    "count-too-small",
    ONE,
    "The count before the data is 11, and the persistent id says 12.",
    "Skips the count unread.",
    count_is(11),
)
invalid(
    "count-is-huge",
    ONE,
    "The count before the data is 2^32 + 12.",
    "Reads 4 bytes of the count, or allocates what it says.",
    count_is(2**32 + 12),
)
invalid(
    "unknown-key",
    TWO,
    "The list of keys names a storage that the object never uses.",
    "Pairs keys with storages by position.",
    replace(f"BINUNICODE '{SECOND}'", "BINUNICODE '12345'", KEYS),
    rules=ORDER,
)
invalid(
    "view-past-storage",
    ONE,
    "A view of 6 elements starts at 10, in a storage of 12.",
    "Reads past a storage through a view of it.",
    new_pickle(vector(window("7001", 10, 6), 6)),
    rules="storage.view",
    features="storage-views",
)
