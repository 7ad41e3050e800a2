"""Kinds of file that exposed a fault in a third-party reader when no other case did."""

import struct

from conformance.corpus.generator.archive import DEFLATE
from conformance.corpus.generator.assembly import NO_HOOKS, assemble, storage, vector
from conformance.corpus.generator.case import AFTER, BEFORE, Edit, Topic, carrier, flanked
from conformance.corpus.generator.edits import (
    MAGIC,
    VERSION,
    altered,
    on_part,
    recode,
    replace,
    respell,
    rezip,
)
from corpus.cases.common import SIX, ramp, value_is

views = Topic("slice", rules="tensor.offset")
# Many readers have a branch for each dtype, and each branch applies the offset by itself.
CORE_DTYPES = "float32 float16 bfloat16 float64 int8 int16 int32 int64 uint8 bool"
for dtype in CORE_DTYPES.split():
    values = "(torch.arange(7) % 3 == 0)" if dtype == "bool" else "torch.arange(31, 38)"
    base = f"{values}.to(torch.{dtype})"
    views.valid(
        f"second-and-last-{dtype}",
        flanked(f"'x': {base}[1:], 'y': {base}[-1:]"),
        f"Ignores the smallest offset into {dtype}, or is off by one at the largest.",
        rules="tensor.offset tensor.bounds",
    )
# Others fill a buffer of some kilobytes again and again, in a loop for each width.
for dtype in ("int8", "float16", "bfloat16", "float64", "int64"):
    views.carried(
        f"end-of-long-{dtype}",
        f"(torch.arange(9000) % 113 + 1).to(torch.{dtype})[-6:]",
        f"Reads only the first buffer of a storage of {dtype}.",
        rules="tensor.offset storage.size",
    )
BATCH = "torch.arange(11., 47.).reshape(3, 2, 3, 2)"
for name, view, rules in (
    ("rank-three", f"{BATCH}[1]", "tensor.offset"),
    ("rank-four", f"{BATCH}[1:]", "tensor.offset"),
    ("rank-three-reversed", f"{BATCH}[1].permute(2, 1, 0)", "tensor.offset tensor.strides"),
    ("rank-three-with-gaps", f"{BATCH}[1:, 1]", "tensor.offset tensor.strides"),
):
    views.carried(name, view, "Applies the offset to vectors and matrices only.", rules=rules)
for name, rows in {"first": ":2", "last": "1:"}.items():
    views.carried(
        f"legacy-{name}-rows",
        f"torch.arange(11., 23.).reshape(3, 4)[{rows}]",
        "Sizes a storage of a legacy file by its matrix, and misplaces the next one.",
        rules="legacy.data tensor.offset",
        legacy=True,
    )
views.carried(
    "dtype-argument-on-a-typed-storage",
    "torch.arange(11., 23.)[4:8]",
    "Ignores the offset of _rebuild_tensor_v3.",
    value_is(
        vector(storage("1", 12), 4, offset=4)
        .replace("_v2", "_v3")
        .replace(NO_HOOKS, f"{NO_HOOKS}; GLOBAL 'torch float32'")
    ),
    rules="tensor.offset tensor.dtype",
    features="unusual-pickle",
)

shapes = Topic("shape", rules="tensor.arguments")
for rank in (7, 9, 17):
    shapes.carried(
        f"contiguous-rank-{rank}",
        f"{SIX}.reshape(2, *[1] * {rank - 2}, 3)",
        "Has room for a fixed number of dimensions, or of items in a tuple.",
    )
for name, dimension in {"first": 0, "middle": 1, "last": 2}.items():
    shapes.carried(
        f"transposed-with-one-{name}",
        f"{SIX}.reshape(2, 3).t().unsqueeze({dimension})",
        "Looks at the stride of a dimension of size 1 when it tests for column-major order.",
        rules="tensor.strides",
    )
shapes.carried(
    "row-major-with-first-stride-one",
    f"{SIX}.as_strided((1, 2, 3), (1, 3, 1))",
    "Takes a first stride of 1 for column-major order, although that dimension has size 1.",
    rules="tensor.strides",
)
for name, value in {"tuple": f"(({SIX},),)", "list": f"[[{SIX}]]"}.items():
    shapes.carried(
        f"{name}-of-one-{name}",
        value,
        f"Unwraps a {name} of one item, and so shortens the path.",
        rules="pickle.containers",
    )

# Values that many languages take for "no value".
falsy = Topic("falsy", rules="pickle.containers")
for name, value in {
    "none": "None",
    "false": "False",
    "zero": "0",
    "zero-float": "0.",
    "empty-string": "''",
    "empty-tuple": "()",
}.items():
    falsy.carried(name, value, f"Takes the value {value} for the end of a dict, or for an error.")
for name, count in {"binget": 0, "long-binget": 300}.items():
    falsy.valid(
        f"fetched-by-{name}",
        flanked(f"'filler': [[] for _ in range({count})], 'x': ['', [], {{}}] * 2"),
        "Takes an empty string, list or dict in the memo for a missing entry.",
        rules="pickle.memo",
    )

# A reader of legacy files may skip a pickle to find the next. If it has an operand's length
# wrong, it takes the remaining bytes for opcodes, and most of those do no harm. A dot is STOP.
operands = Topic("operand", rules="pickle.int", features="unusual-pickle")
for name, value, protocol in (
    ("binint1", "0x2E", 2),
    ("binint2", "0x2E2E", 2),
    ("binint", "0x2E2E2E2E", 2),
    ("long1", "int('2e' * 7, 16)", 2),
    ("binfloat", "float.fromhex('0x1.e2e2e2e2e2e2ep-285')", 2),
    ("binunicode", "'.' * 0x2E2E", 2),
    ("memo-index", "[[] for _ in range(0x130)] * 2", 2),
    ("short-binbytes", "b'.' * 0x2E", 3),
    ("binbytes", "b'.' * 0x2E2E", 3),
    ("short-binunicode", "'.' * 0x2E", 4),
):
    operands.carried(
        f"{name}-of-dots",
        value,
        f"Skips too few bytes of this operand ({name}), and takes a dot in it for STOP.",
        rules="legacy.header pickle.opcode",
        features="",
        legacy=True,
        protocol=protocol,
    )
operands.carried(
    "frame-after-a-protocol-2-header",
    SIX,
    "Cannot skip FRAME in a legacy file, or takes the header's protocol for the object's.",
    on_part(
        "the object's pickle was declared as protocol 4 and framed",
        lambda stream: b"\x80\x04\x95" + struct.pack("<Q", len(stream) - 2) + stream[2:],
    ),
    rules="legacy.header pickle.protocol",
    legacy=True,
)
operands.carried(
    "protocol-5-after-a-protocol-2-header",
    "[{1}, frozenset({2}), bytearray(b'.')]",
    "Cannot skip the opcodes of protocols 4 and 5 in a legacy file.",
    on_part(
        "the magic number was pickled at protocol 2",
        lambda _: assemble("PROTO 2; LONG1 0x1950A86A20F9469CFC6C; STOP"),
        MAGIC,
    ),
    on_part("so was the version", lambda _: assemble("PROTO 2; BININT2 1001; STOP"), VERSION),
    rules="legacy.header pickle.protocol",
    legacy=True,
    protocol=5,
)
# Rare opcodes with the simplest operands, and no tensor that a narrow reader would miss anyway.
for name, value, old, new in (
    ("list", "[]", "EMPTY_LIST", "MARK; LIST"),
    ("string", "'a.b'", "BINUNICODE", 'STRING "{!r}"'),
    ("unicode", "'a.b'", "BINUNICODE", "UNICODE {!r}"),
    ("binstring", "'a.b'", "BINUNICODE", "BINSTRING {!r}"),
    ("binunicode8", "'a.b'", "BINUNICODE", "BINUNICODE8 {!r}"),
    ("dict", "{}", "EMPTY_DICT", "MARK; DICT"),
    ("int", "300", "BININT2", "INT {}"),
    ("long", "300", "BININT2", "LONG '{}L'"),
    ("float", "0.25", "BINFLOAT", "FLOAT {}"),
    ("dup", "300", "BININT2", "BININT2 {}; DUP; POP"),
    ("pop-mark", "300", "BININT2", "BININT2 {}; MARK; NONE; POP_MARK"),
):
    for container in ("zip", "legacy"):
        operands.carried(
            f"{name}-in-{container}",
            value,
            f"Lacks {name.upper().replace('-', '_')} in this container, or skips it wrongly.",
            respell({old: new}),
            rules="pickle.opcode",
            features="unusual-pickle python2" if name.endswith("string") else "unusual-pickle",
            legacy=container == "legacy",
        )
# Python 2 spells a 64-bit int with INT, and a long of any size with LONG1.
for name, key, written, opcode in (
    ("int-of-41-bits", 2**40 + 5, "LONG1", "INT"),
    ("long1-of-3-bytes", 0x030201, "BININT", "LONG1"),
    ("long1-of-4-bytes", 0x04030201, "BININT", "LONG1"),
):
    operands.carried(
        name,
        SIX,
        f"Refuses or truncates an integer of this size in {opcode}.",
        replace(f"{written} {key}", f"{opcode} {key}"),
        key=str(key),
    )
operands.carried(
    "string-in-double-quotes",
    SIX,
    "Takes only single quotes around STRING, which Python 2 avoids for text that holds one.",
    replace('BINUNICODE "it\'s"', "STRING '\"it\\'s\"'"),
    key='"it\'s"',
    rules="pickle.python2",
    features="python2 unusual-pickle",
)

names = Topic("name", rules="pickle.str")
for name, keys, mistake in (
    ("composed-and-decomposed", r"'\xe9', 'e\u0301'", "Normalises Unicode"),
    ("upper-and-lower-case", "'Weight', 'weight'", "Ignores case"),
):
    names.valid(
        f"keys-{name}",
        flanked(f"**{{key: {SIX} + 10 * i for i, key in enumerate([{keys}])}}"),
        f"{mistake} in keys, so that one tensor replaces another.",
    )
for name, file_name, mistake in (
    ("capitals", "Model_V2.pt", "Changes the case of"),
    ("spaces-at-its-ends", " model .pt", "Trims"),
):
    names.carried(
        f"prefix-with-{name}",
        SIX,
        f"{mistake} the top folder's name, and then finds no records.",
        file_name=file_name,
        rules="zip.prefix",
    )
names.carried(
    "prefix-is-data-pkl-and-pickle-last",
    SIX,
    "Takes the first record whose name contains data.pkl for the pickle.",
    rezip("the records were reversed", lambda records: records[::-1]),
    file_name="data.pkl.pt",
    rules="zip.prefix record.order",
    features="rezipped",
)
names.carried(
    "ustar-in-legacy-text",
    "'mustard'",
    "Searches the file for the signature of tar, and finds it in a string.",
    rules="file.kind",
    legacy=True,
)


def only_the_size_in_zip64(file: bytes) -> bytes:
    """Defers the uncompressed size of the one deflated record to its zip64 field."""
    entry = file.rindex(b"PK\x01\x02", 0, file.rindex(b"archive/data/1"))
    return file[: entry + 24] + b"\xff" * 4 + file[entry + 28 :]


directory = Topic("directory", rules="zip.directory")
directory.valid(
    "over-64-kib",
    flanked("**{f'k{i}': torch.tensor([i + 11.]) for i in range(220)}"),
    "Holds the size of the central directory in 16 bits, or reads it from the last 64 KiB.",
    file_name="n" * 250 + ".pt",
)
for name, flags in {"best": 0b010, "fastest": 0b110}.items():
    directory.carried(
        f"deflate-flags-{name}",
        SIX,
        "Refuses the flags that give the level of compression.",
        rezip(
            f"data/1 was deflated, with the flags of the {name} level",
            altered("data/1", method=DEFLATE, flags=flags),
        ),
        rules="zip.stored",
        features="deflate rezipped",
    )
directory.carried(
    "zip64-with-one-size",
    ramp(600),
    "Expects both sizes in a zip64 field, or neither.",
    rezip(
        "data/1 was deflated, and given a zip64 field with its uncompressed size",
        altered("data/1", method=DEFLATE, central_extra=struct.pack("<HHQ", 1, 8, 4 * 600)),
    ),
    Edit("its central entry was set to defer to that field", only_the_size_in_zip64),
    rules="zip.zip64",
    features="deflate rezipped zip64",
)

beside = Topic("beside", rules="legacy.data")
beside.valid(
    "small-tuple-shared-often",
    flanked("value = tuple(range(300))\n**{f'k{i}': value for i in range(300)}"),
    "Copies an object at each use, within a budget that a large model's file would exceed.",
    rules="pickle.memo pickle.identity",
)
beside.carried(
    "legacy-empty-tensor-in-an-object",
    "argparse.Namespace(unused=torch.zeros(0))",
    "Expects no count for an empty storage, and misplaces the next one.",
    legacy=True,
)
beside.valid(
    "legacy-empty-storage-last",
    f"{{'x': torch.zeros(0), {BEFORE}, {AFTER}}}",  # The first storage's key sorts last.
    "Refuses a storage that starts at the end of the file.",
    legacy=True,
)
# A reader that knows only the names of numpy 1 treats every other numpy case as an unknown object.
AS_NUMPY_1 = recode(
    "numpy._core became numpy.core, as numpy 1 has it",
    lambda op: (
        f"GLOBAL {op.argument.replace('._core', '.core')!r}" if op.name == "GLOBAL" else None
    ),
)
for name, value in {
    "scalars": "[np.float64(11.5), np.int64(12), np.bool_(True)]",
    "complex-scalar": "np.complex64(11j)",
    "arrays": "[np.arange(11., 14.), np.arange(21., 27.).reshape(2, 3).T]",
    "empty-array": "np.zeros((0, 3))",
    "string-array": "np.array(['one', 'three'])",
}.items():
    beside.carried(
        f"numpy-1-{name}",
        value,
        f"Refuses a file for such a value ({name}) under the names of numpy 1.",
        AS_NUMPY_1,
        rules="pickle.reduce pickle.build",
    )

# Each is one step from a case that a real reader fails, and that reader treats it otherwise.
# Without them, a cause that is inferred from the cases would claim too much.
near = Topic("near", rules="tensor.strides")
for name, value, what in (
    ("empty-first-of-three", "torch.zeros(0, 2, 3)", "an empty tensor of rank 3"),
    ("empty-transposed", "torch.zeros(0, 3).t()", "the transpose of an empty matrix"),
    ("step-bfloat16", f"{SIX}.bfloat16()[::2]", "every second element of bfloat16"),
):
    near.carried(name, value, f"Refuses or misreads {what}.")
near.carried(
    "negative-long-value", "-2**33", "Refuses a negative LONG1 as a value.", rules="pickle.int"
)
near.carried(
    "tensor-twice-in-an-inner-dict",
    f"t = {SIX}\n{{'a': t, 'b': t}}",
    "Drops a tensor that comes from the memo below the root.",
    rules="pickle.memo pickle.identity",
)
near.valid(
    "empty-view-of-a-used-storage",
    flanked(f"t = {SIX}\n'x': t[:0], 'y': t"),
    "Takes a storage for empty because its first tensor is.",
    rules="storage.sharing",
)
near.valid(
    "ordered-dict-with-a-number-attribute",
    f"d = collections.OrderedDict({carrier(SIX)})\nd.note = 5\nd",
    "Accepts no attribute of an OrderedDict but _metadata.",
    rules="pickle.build",
)
