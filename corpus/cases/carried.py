"""The cases of release 0.1.0 again, in the plainest carrier.

Many of those have a list for a root, a dtype other than float32, or no other tensor. A narrow
reader fails or refuses them whatever it does with their feature. The twin of TOPIC/NAME is
carried/TOPIC-NAME, and it keeps the original's rules, bug and options.
"""

from __future__ import annotations

import ast
import dataclasses

from conformance.corpus.generator.archive import DEFLATE
from conformance.corpus.generator.assembly import NO_HOOKS, storage, vector
from conformance.corpus.generator.case import Case, Edit, Topic, carrier, flanked
from conformance.corpus.generator.edits import (
    altered,
    big_endian,
    new_pickle,
    replace,
    rezip,
)
from conformance.corpus.generator.releases import released
from corpus.cases import big_endian as swapped
from corpus.cases import (
    container,
    dtype,
    legacy,
    memo,
    opcodes,
    protocol,
    special,
    structure,
    tensor,
    view,
)
from corpus.cases import storage as storages
from corpus.cases.common import SIX, SIX_ASSEMBLED, entries_are, has_plain_ends, ramp, value_is

topic = Topic("carried")
_FIRST_RELEASE = {name for name, entry in released().items() if entry.release == "0.1.0"}
ORIGINALS = {
    case.id.partition("/")[2]: case
    for source in (
        *(swapped, container, dtype, legacy, memo, opcodes),
        *(protocol, special, storages, structure, tensor, view),
    )
    for case in source.topic.cases
    if case.id in _FIRST_RELEASE
}


def twin_id(name: str) -> str:
    return f"{ORIGINALS[name].expect}/carried/{name.replace('/', '-')}"


def twin(name: str, expression: str, *edits: Edit) -> None:
    case = dataclasses.replace(ORIGINALS[name], expression=expression, edits=list(edits))
    case.id = twin_id(name)
    topic.cases.append(case)


def in_carrier(case: Case) -> str:
    """The case's own object: the entries of a dict, or anything else under one key."""
    last = ast.parse(case.expression).body[-1]
    lines = case.expression.split("\n")
    setup, value = lines[: last.lineno - 1], " ".join(lines[last.lineno - 1 :])
    if isinstance(last, ast.Expr) and isinstance(last.value, ast.Dict):
        return flanked("\n".join([*setup, value[1:-1]]))
    is_dict = isinstance(last, ast.Expr) and isinstance(last.value, ast.DictComp)
    return flanked("\n".join([*setup, f"**{value}" if is_dict else f"'x': {value}"]))


def moved(names: str) -> None:
    """Twins whose object and edits need no other change."""
    for name in names.split():
        twin(name, in_carrier(ORIGINALS[name]), *ORIGINALS[name].edits)


# The memo. Tensors stay at the root, so what is shared there is a key, a tensor or an empty list.
AB = f"a, b = {SIX}, torch.arange(21., 27.)\n"
FIRST = vector(storage("0", 3), 3)
A, B = SIX_ASSEMBLED, vector(storage("2", 6), 6)
X, Y, Z, W = (f"BINUNICODE '{key}'" for key in "xyzw")
for name, count in (
    ("index-above-127", 150),
    ("index-above-255", 300),
    ("index-above-65535", 65600),
    ("memoize-above-255", 300),
):
    filler = f"'filler': [[] for _ in range({count})]"
    twin(f"memo/{name}", flanked(AB + f"'x': a, {filler}, 'y': b, 'x2': a, 'y2': b"))
twin("memo/fetched-many-times", flanked(AB + "'x': a, 'y': b, 'x2': a, 'x3': a, 'y2': b"))
twin("memo/same-key-twice", flanked(f"'keys': ['weight', 'bias'], 'bias': {SIX}"))
twin("memo/same-tuple-twice", flanked(f"pair = (1, 2)\n'x': pair, 'y': {SIX}, 'z': pair"))
twin("memo/diamond", carrier("leaf = []\nleft = [leaf, leaf]\n[left, left]"))
twin("memo/list-cycle", carrier("items = [[]]\nitems[0].append(items)\nitems"))
twin("memo/tuple-cycle", carrier("pair = ([], ())\npair[0].append(pair)\npair"))
twin("memo/long-tuple-cycle", carrier("four = ([], (), (), ())\nfour[0].append(four)\nfour"))
twin("memo/dict-cycle", f"root = {carrier('{}')}\nroot['x']['parent'] = root\nroot")
twin(
    "memo/same-ordered-dict-twice",
    flanked(AB + "d = collections.OrderedDict(a=a, b=b)\n'x': d, 'y': d"),
)
twin(
    "memo/equal-but-distinct",
    flanked(f"a = {SIX}\n'weight': a, 'name': ''.join(['wei', 'ght']), 'y': a.clone()"),
)
twin(
    "memo/index-255-and-256",
    flanked(
        "keys = [f'k{i}' for i in range(270)]\n"
        "'names': keys, **{key: torch.tensor([i + 11.]) for i, key in enumerate(keys[232:248])}"
    ),
)
twin("memo/unused", carrier(SIX), value_is(A))
twin(
    "memo/slot-reused",
    flanked(AB + "'x': a, 'y': a, 'z': b, 'w': b"),
    entries_are(f"{X}; {A}; BINPUT 0; {Y}; BINGET 0; {Z}; {B}; BINPUT 0; {W}; BINGET 0", "3"),
)
twin(
    "memo/memoize-after-put",
    flanked(AB + "'x': a, 'y': b, 'z': b, 'w': a"),
    entries_are(f"{X}; {A}; BINPUT 0; {Y}; {B}; MEMOIZE; {Z}; BINGET 1; {W}; BINGET 0", "3"),
)
twin(
    "memo/storage-fetched",
    flanked(f"base = {SIX}\n'x': base, 'y': base.view(6)"),
    entries_are(f"{X}; {vector(storage('1', 6) + '; BINPUT 0', 6)}; {Y}; {vector('BINGET 0', 6)}"),
)
twin(
    "memo/filled-after-fetch",
    flanked(AB + "items = [a, b]\n'x': items, 'y': items"),
    entries_are(f"{X}; EMPTY_LIST; BINPUT 0; {A}; APPEND; {Y}; BINGET 0; {B}; APPEND", "3"),
)

# Opcodes
twin("opcode/dup", carrier(SIX), value_is(f"{A}; DUP; POP"))
twin("opcode/pop", carrier(SIX), value_is(f"{A}; NONE; POP"))
twin("opcode/pop-of-a-mark", carrier(SIX), value_is(f"{A}; MARK; POP"))
twin("opcode/list", carrier(f"[{SIX}]"), value_is(f"MARK; {A}; LIST"))
twin("opcode/empty-batches", carrier("[]"), value_is("EMPTY_LIST; MARK; APPENDS", "1"))
twin("opcode/repeated-key", carrier(SIX), value_is(f"{FIRST}; {X}; {A}"))
twin("opcode/dict", carrier(f"{{'w': {SIX}}}"), value_is(f"MARK; {W}; {A}; DICT"))
twin(
    "opcode/one-setitem-each",
    carrier(SIX),
    new_pickle(
        f"EMPTY_DICT; BINUNICODE 'before'; {FIRST}; SETITEM; {X}; {A}; "
        f"SETITEM; BINUNICODE 'after'; {vector(storage('2', 5), 5)}; SETITEM"
    ),
)
for name, hooks in {
    "inst": "MARK; INST 'collections OrderedDict'",
    "obj": "MARK; GLOBAL 'collections OrderedDict'; OBJ",
}.items():
    twin(f"opcode/{name}", carrier(SIX), value_is(A.replace(NO_HOOKS, hooks)))
twin(
    "opcode/ordered-dict-from-pairs",
    carrier(f"collections.OrderedDict(w={SIX})"),
    value_is(
        f"GLOBAL 'collections OrderedDict'; EMPTY_LIST; EMPTY_LIST; MARK; {W}; {A}; APPENDS; "
        "APPEND; TUPLE1; REDUCE"
    ),
)
for name, key in (("float", "BINFLOAT 1.0"), ("bool", "NEWTRUE")):
    twin(
        f"opcode/key-repeated-as-a-{name}",
        carrier(SIX, "1"),
        entries_are(f"BININT1 1; {FIRST}; {key}; {A}"),
    )
moved("opcode/padded-long opcode/python2-utf8-key opcode/quoted-string opcode/text-unicode")


# ZIP and legacy files, with float32 in place of uint8
def floats_of(data: bytes) -> str:
    padded = data + b"\x01" * (-len(data) % 4)
    return carrier(f"torch.frombuffer(bytearray({padded!r}), dtype=torch.float32).clone()")


twin("zip/data-like-a-descriptor", floats_of(b"PK\x07\x08" + bytes(range(1, 21))))
twin("zip/data-like-headers", floats_of(b"PK\x03\x04" + b"\1" * 28 + b"PK\x01\x02" + b"\2" * 44))
twin(
    "zip/data-like-an-end-record", floats_of(b"PK\x06\x06" + b"\1" * 52 + b"PK\x05\x06" + bytes(18))
)
twin("zip/data-like-padding", floats_of(b"ZZZZFB\x02\x00ZZ"))
twin("legacy/data-like-a-zip", floats_of(b"PK\x03\x04PK\x05\x06" + bytes(18)))
# After 16 floats the padding is 0, and it is 63 after 32, where the keys have two digits.
twin("zip/every-padding", flanked("**{f't{n}': torch.arange(n, 2. * n) for n in range(16, 49)}"))
DEFLATED = rezip("data/1 was deflated", altered("data/1", method=DEFLATE))
twin("zip/deflated-view", carrier(f"{ramp(20000)}[19000:19006]"), DEFLATED)
twin(
    "zip/deflated-zip64",
    carrier(ramp(600)),
    rezip(
        "data/1 was deflated, and the sizes were moved into zip64 fields",
        altered("data/1", method=DEFLATE),
        zip64_sizes=True,
    ),
)
twin("legacy/long-storage", carrier(ramp(65600)))
twin("legacy/neg", carrier(f"torch._neg_view({SIX})"))
moved("zip/alignment-65536 zip/long-archive-comment")
for name, word_sizes in {
    **dict.fromkeys(("float16", "bfloat16", "int16"), (2,)),
    **dict.fromkeys(("float64", "int64", "complex128"), (8,)),
    **dict.fromkeys(("int32", "complex64", "shared", "strided", "neg"), (4,)),
    **dict.fromkeys(("late-record", "named-prefix", "deflated"), (4,)),
    "uint8": (1,),
    "mixed": (2, 8, 4),
}.items():
    original = ORIGINALS[f"big-endian/{name}"]
    twin(
        f"big-endian/{name}",
        in_carrier(original),
        big_endian(4, *word_sizes, 4),
        *original.edits[1:],
    )

# Storages
for name, key in {
    "named-key": "weights",
    "keys-out-of-order": "7",
    "key-with-leading-zero": "007",
}.items():
    twin(
        f"storage/{name}",
        carrier(SIX),
        replace("BINUNICODE '1'", f"BINUNICODE '{key}'"),
        rezip("its record was renamed to match", altered("data/1", name=f"archive/data/{key}")),
    )
twin("storage/cuda-class", carrier(SIX), value_is(A.replace("torch FloatS", "torch.cuda FloatS")))
for name, change in {
    "too-long": 8,
    "short": -4,
    "short-by-one-byte": -1,
    "short-past-the-view": -8,
    "emptied": -48,
}.items():
    twin(
        f"storage/{name}",
        in_carrier(ORIGINALS[f"storage/{name}"]),
        rezip(
            f"the length of data/1 was changed by {change}",
            altered("data/1", **storages.resized(change)),
        ),
    )
moved("storage/huge-count storage/count-overflows storage/negative-count storage/id-too-short")
twin(
    "dtype/recurring",
    flanked(f"'x': {SIX}.half(), 'y': {SIX} + 10, 'z': ({SIX} + 20).half()"),
)
twin(
    "protocol/4-shared-module-name",
    flanked(f"'x': {SIX}.half(), 'y': nn.Parameter({SIX} + 10)"),
)
twin("protocol/1-neg", carrier(f"torch._neg_view({SIX})"))

# Tensors
twin("tensor/hooks-none", carrier(SIX), value_is(A.replace(NO_HOOKS, "NONE")))
twin("tensor/no-bits-set", carrier(SIX), value_is(A.replace(NO_HOOKS, f"{NO_HOOKS}; EMPTY_DICT")))
twin(
    "tensor/parameter-by-class",
    carrier(f"nn.Parameter({SIX})"),
    value_is(f"GLOBAL 'torch.nn.parameter Parameter'; {A}; NEWTRUE; TUPLE2; REDUCE"),
)
for name, assembly in {
    "one-past-the-end": vector(storage("1", 6), 6, offset=1),
    "negative-stride": vector(storage("1", 6), 3, offset=4).replace("BININT1 1;", "BININT -1;"),
    "offset-is-a-string": A.replace("BININT1 0", "BINUNICODE '0'"),
    "storage-is-none": vector("NONE", 6),
    "too-many-arguments": A.replace(NO_HOOKS, f"{NO_HOOKS}; EMPTY_DICT; NEWTRUE"),
    "too-few-arguments": A.replace(f"BININT1 1; TUPLE1; NEWFALSE; {NO_HOOKS}; ", ""),
    "parameter-of-a-number": "GLOBAL 'torch._utils _rebuild_parameter'; BININT1 5; NEWTRUE; "
    f"{NO_HOOKS}; TUPLE3; REDUCE",
}.items():
    twin(f"tensor/{name}", carrier(SIX), value_is(assembly))
twin("storage/unknown-class", carrier(SIX), value_is(A.replace("FloatStorage", "QuadStorage")))
moved(
    """
    special/unknown-layout tensor/size-is-a-torch-size tensor/offset-past-storage
    tensor/size-past-storage tensor/stride-past-storage tensor/scalar-past-storage
    tensor/untyped-past-storage tensor/second-view-past-storage tensor/offset-wraps-32-bits
    tensor/extent-overflows tensor/element-count-overflows tensor/negative-offset
    tensor/negative-size tensor/too-few-strides tensor/too-many-strides tensor/size-is-a-float
    tensor/unknown-dtype
    """
)

# Batches, under string keys
for size in (1000, 1001, 2001):
    at_edges = "torch.arange(1., 4.) + 10 * i if i % 1000 in (0, 998, 999) else ()"
    entries = f"**{{f'k{{i}}': {at_edges} for i in range(1, {size - 1})}}"
    twin(f"structure/dict-of-{size}", flanked(entries))
    if size == 1001:
        twin("structure/ordered-dict-of-1001", f"collections.OrderedDict({flanked(entries)})")
twin(
    "structure/ordered-dict-attribute",
    f"d = collections.OrderedDict({carrier(SIX)})\nd.x = {SIX} + 10\nd",
)
twin("structure/counter", f"collections.Counter({carrier(SIX)})")

# Each of these has a case in the carrier under another name.
STAND_INS = {
    "view/contiguous": "plain/carrier",
    "view/size-200": "edge/size-128",
    "view/size-300": "edge/size-256",
    "view/size-70000": "edge/size-65536",
    "view/offset-40000": "edge/offset-32768",
    "view/offset-66000": "edge/offset-65536",
    "view/stride-66000": "edge/stride-65536",
    "opcode/wide-ints": "edge/spelt-as-binint",
    "opcode/long1-everywhere": "edge/spelt-as-long1",
    "opcode/long4-everywhere": "edge/spelt-as-long4",
    "opcode/text-ints": "edge/spelt-as-int",
    "big-endian/float32": "plain/big-endian",
    "legacy/one-tensor": "plain/legacy",
    "legacy/parameter": "pair/legacy-2-parameter",
    "legacy/transposed": "pair/legacy-transposed-float32",
    "legacy/state-dict": "pair/legacy-2-ordered-dict",
    "legacy/storage-view": "plain/storage-views",
    "legacy/storage-views-shared": "load/legacy-two-views",
    "protocol/0": "plain/protocol-0",
    **{f"protocol/{number}": f"pair/zip-{number}-ordered-dict" for number in (1, 3, 4)},
    "structure/dict-of-one": "plain/nested-containers",
    "structure/ordered-dict": "plain/ordered-dict",
    "structure/defaultdict": "plain/other-mappings",
    "tensor/rebuild-v1": "plain/old-rebuild",
    "tensor/from-cpu-tensor": "plain/cpu-copy",
}
# These are about the root itself, or about a file with no tensors, so no carrier can hold them.
ROOTS = (
    "structure/bare-tensor",
    "structure/none",
    "structure/empty-dict",
    "legacy/bare-tensor",
    "legacy/no-storages",
    "protocol/0-without-tensors",
    "protocol/4-no-frame",
    "opcode/items-left-on-stack",
)

_done = {case.id for case in topic.cases}
for name, original in ORIGINALS.items():
    if twin_id(name) in _done or name in STAND_INS or name in ROOTS or original.edits:
        continue
    if not has_plain_ends(original.expression):
        moved(name)
