"""Pickles that torch's pickler would not write: legal ones, then malformed ones."""

from typing import Any

from conformance.corpus.generator.assembly import storage, vector
from conformance.corpus.generator.case import Topic
from conformance.corpus.generator.edits import new_pickle, on_part, replace, respell
from corpus.cases.common import ONE, TWO, between

topic = Topic("opcode")
invalid, either = topic.invalid, topic.either
AB = "a, b = torch.arange(1., 4.), torch.arange(4., 7.)\n"
A, B = vector(storage("0", 3), 3), vector(storage("1", 3), 3)
VIEW = "{'w': torch.arange(1., 21.).reshape(4, 5)[1:, 2:]}"
INT, STR, PYTHON2 = "pickle.int", "pickle.str", "pickle.python2"
CONTAINERS, STACK, MARK = "pickle.containers", "pickle.stack", "pickle.mark"


def legal(*arguments: Any, rules: str, features: str = "") -> None:
    topic.valid(*arguments, rules=rules, features=f"unusual-pickle {features}")


legal(
    "wide-ints",
    VIEW,
    "Expects the shortest opcode for each integer.",
    respell({"BININT1": "BININT {}"}),
    rules=INT,
)
legal(
    "long1-everywhere",
    VIEW,
    "Takes no LONG1 as a size, as Python 2 wrote them, or fails on one of no bytes.",
    respell({"BININT1": "LONG1 {}"}),
    rules=INT,
)
legal(
    "long4-everywhere",
    VIEW,
    "Skips LONG4 without reading its value.",
    respell({"BININT1": "LONG4 {}"}),
    rules=INT,
)
legal(
    "text-ints",
    VIEW,
    "Takes the INT 0 or 1 for a bool, which only 00 and 01 are.",
    respell({"BININT1": "INT {}"}),
    rules=INT,
)
legal(
    "padded-long",
    "{-2: torch.arange(1., 4.)}",
    "Refuses a LONG1 with more than 8 bytes, whatever its value.",
    replace("BININT -2", r"RAW b'\x8a\x0a\xfe' b'\xff\xff\xff\xff\xff\xff\xff\xff\xff'"),
    rules=INT,
)
legal(
    "text-float",
    between("0.25"),
    "Lacks FLOAT.",
    respell({"BINFLOAT": "FLOAT {}"}),
    rules="pickle.float",
)
legal(
    "binunicode8",
    TWO,
    "Lacks BINUNICODE8, or reads 4 bytes of its length.",
    respell({"BINUNICODE": "BINUNICODE8 {!r}"}),
    rules=STR,
    features="protocol-4",
)
topic.valid(
    "binbytes8",
    between("b'abc'"),
    "Lacks BINBYTES8, or reads 4 bytes of its length.",
    respell({"SHORT_BINBYTES": "BINBYTES8 {!r}"}),
    protocol=3,
    rules="pickle.bytes",
    features="unusual-pickle protocol-4",
)
legal(
    "text-unicode",
    r"{'\xe9\u91cd\n': torch.arange(1., 4.)}",
    "Decodes UNICODE as UTF-8, or leaves its escapes in.",
    replace(r"BINUNICODE '\xe9\u91cd\n'", r"UNICODE b'\xe9\\u91cd\\u000a'"),
    rules=STR,
)
legal(
    "short-binstring",
    TWO,
    "Takes a Python 2 string for bytes, so that no key or persistent id matches.",
    respell({"BINUNICODE": "SHORT_BINSTRING {!r}"}),
    rules=PYTHON2,
    features="python2",
)
legal(
    "binstring",
    TWO,
    "Lacks BINSTRING.",
    respell({"BINUNICODE": "BINSTRING {!r}"}),
    rules=PYTHON2,
    features="python2",
)
legal(
    "python2-utf8-key",
    r"{'gr\xf6\xdfe': torch.arange(1., 4.)}",
    "Decodes a Python 2 string as Latin-1, where torch.load uses UTF-8.",
    respell({"BINUNICODE": "SHORT_BINSTRING {!r}"}),
    rules=PYTHON2,
    features="python2",
)
legal(
    "quoted-string",
    r"{'a\tb': torch.arange(1., 4.)}",
    "Leaves the quotes or the escapes in a STRING.",
    replace(r"BINUNICODE 'a\tb'", r'''STRING b"'\\x61\\tb'"'''),
    rules=PYTHON2,
    features="python2",
)
legal(
    "ordered-dict-from-pairs",
    AB + "collections.OrderedDict(a=a, b=b)",
    "Ignores the argument of OrderedDict, where Python 2 puts the items.",
    new_pickle(
        "GLOBAL 'collections OrderedDict'; EMPTY_LIST; MARK; EMPTY_LIST; MARK; BINUNICODE 'a'; "
        f"{A}; APPENDS; EMPTY_LIST; MARK; BINUNICODE 'b'; {B}; APPENDS; APPENDS; TUPLE1; REDUCE"
    ),
    rules="pickle.python2 pickle.reduce",
    features="python2",
)
legal(
    "dict",
    AB + "{'a': a, 'b': b}",
    "Takes DICT to be empty always.",
    new_pickle(f"MARK; BINUNICODE 'a'; {A}; BINUNICODE 'b'; {B}; DICT"),
    rules=CONTAINERS,
)
legal(
    "list",
    AB + "[a, b]",
    "Takes LIST to be empty always.",
    new_pickle(f"MARK; {A}; {B}; LIST"),
    rules=CONTAINERS,
)
legal(
    "one-setitem-each",
    AB + "{'a': a, 'b': b}",
    "Lets each SETITEM start a new dict.",
    new_pickle(f"EMPTY_DICT; BINUNICODE 'a'; {A}; SETITEM; BINUNICODE 'b'; {B}; SETITEM"),
    rules="pickle.batching",
)
legal(
    "empty-batches",
    AB + "[a, b]",
    "Fails on an APPENDS of no items.",
    new_pickle(f"EMPTY_LIST; MARK; APPENDS; MARK; {A}; {B}; APPENDS; MARK; APPENDS"),
    rules="pickle.batching",
)
legal(
    "repeated-key",
    AB + "{'a': a, 'b': b}",
    "Keeps the first value of a repeated key, where Python keeps the last.",
    new_pickle(
        f"EMPTY_DICT; MARK; BINUNICODE 'a'; {B}; BINUNICODE 'b'; {B}; BINUNICODE 'a'; {A}; SETITEMS"
    ),
    rules=CONTAINERS,
)
legal(
    "dup",
    AB + "[a, a, b]",
    "Lacks DUP.",
    new_pickle(f"EMPTY_LIST; MARK; {A}; DUP; {B}; APPENDS"),
    rules=STACK,
)
legal(
    "pop",
    AB + "[a, b]",
    "Takes POP to do nothing.",
    new_pickle(f"EMPTY_LIST; MARK; {A}; {A}; POP; {B}; APPENDS"),
    rules=STACK,
)
legal(
    "pop-of-a-mark",
    AB + "[a, b]",
    "Keeps marks apart from the stack, and lets POP take the item below one.",
    new_pickle(f"EMPTY_LIST; MARK; {A}; MARK; POP; {B}; APPENDS"),
    rules=MARK,
)
legal(
    "inst",
    AB + "[a, collections.OrderedDict(b=b)]",
    "Lacks INST.",
    new_pickle(
        f"EMPTY_LIST; MARK; {A}; MARK; INST 'collections OrderedDict'; BINUNICODE 'b'; {B}; "
        "SETITEM; APPENDS"
    ),
    rules="pickle.reduce pickle.python2",
    features="python2",
)
legal(
    "obj",
    AB + "[a, collections.OrderedDict(b=b)]",
    "Lacks OBJ, which Python 2 writes for a class of the old style.",
    new_pickle(
        f"EMPTY_LIST; MARK; {A}; MARK; GLOBAL 'collections OrderedDict'; OBJ; BINUNICODE 'b'; {B}; "
        "SETITEM; APPENDS"
    ),
    rules="pickle.reduce pickle.python2",
    features="python2",
)
legal(
    "no-proto",
    TWO,
    "Demands that a pickle start with PROTO.",
    replace("PROTO 2", ""),
    rules="pickle.protocol",
)
legal(
    "bytes-after-stop",
    TWO,
    "Runs on after STOP, or demands that it be the last byte.",
    replace("STOP", "STOP; NONE; STOP"),
    rules="pickle.stop",
)
either(
    "items-left-on-stack",
    ONE,
    "A None is left below the result.",
    "Returns the bottom of the stack and not its top.",
    replace("PROTO 2", "PROTO 2; NONE"),
    rules="pickle.stop pickle.stack",
    features="unusual-pickle",
)
for name, key in (("float", "BINFLOAT 1.0"), ("bool", "NEWTRUE")):
    either(
        f"key-repeated-as-a-{name}",
        AB + "{1: a, 'b': b}",
        f"The key 1 is set again as the equal {name}, which replaces its value in Python.",
        f"Decodes a {name} wrongly, which a tensor shows nowhere else.",
        new_pickle(f"EMPTY_DICT; MARK; BININT1 1; {B}; {key}; {A}; BINUNICODE 'b'; {B}; SETITEMS"),
        rules="pickle.containers pickle.float" if name == "float" else CONTAINERS,
        features="unusual-pickle other-keys",
    )

STOP = "pickle.stop"
invalid(
    "unknown",
    TWO,
    "The byte 0xff, which is no opcode, stands before STOP.",
    "Skips an opcode that it does not know.",
    replace("STOP", r"RAW b'\xff'; STOP"),
    rules="pickle.opcode",
)
invalid(
    "zero-byte",
    TWO,
    "A zero byte stands between two opcodes.",
    "Takes a zero byte for padding, or for the end.",
    replace("SETITEMS", r"SETITEMS; RAW b'\x00'"),
    rules="pickle.opcode",
)
invalid(
    "protocol-6",
    TWO,
    "PROTO names protocol 6.",
    "Reads a protocol that does not exist yet.",
    replace("PROTO 2", "PROTO 6"),
    rules="pickle.protocol",
    tier="extended",
)
invalid(
    "no-stop",
    TWO,
    "The pickle ends without STOP.",
    "Takes the end of the data for STOP.",
    replace("STOP", ""),
    rules=STOP,
)
invalid(
    "empty-pickle",
    TWO,
    "data.pkl has no bytes.",
    "Takes an empty pickle for an empty checkpoint.",
    on_part("data.pkl was emptied", lambda _: b""),
    rules=STOP,
)
invalid(
    "cut-in-a-string",
    TWO,
    "The pickle ends inside the string 'storage'.",
    "Reads past the end of the pickle.",
    on_part("data.pkl was cut", lambda old: old[: old.index(b"storage") + 3]),
    rules=STOP,
)
invalid(
    "cut-in-a-global",
    TWO,
    "The pickle ends before the newline of a GLOBAL.",
    "Searches for a newline without end.",
    on_part("data.pkl was cut", lambda old: old[: old.index(b"_rebuild") + 3]),
    rules=STOP,
)
invalid(
    "huge-string",
    ONE,
    "A string claims 4 GiB - 1 bytes.",
    "Allocates what a length says before checking that the bytes are there.",
    replace("BINUNICODE 'w'", r"RAW b'X\xff\xff\xff\xffw'"),
    rules=STOP,
)
invalid(
    "negative-length",
    between("5000"),
    "A LONG4 has a negative length.",
    "Moves backwards in the pickle, perhaps for ever.",
    replace("BININT2 5000", r"RAW b'\x8b\xfb\xff\xff\xff'"),
    rules="pickle.opcode",
    tier="exotic",
)
invalid(
    "text-int-is-no-number",
    between("5000"),
    "An INT holds the text 12x.",
    "Parses as much of a number as it can.",
    replace("BININT2 5000", "INT '12x'"),
    rules=INT,
    tier="exotic",
)
invalid(
    "bad-utf8",
    ONE,
    "A key holds the byte 0xff, which no UTF-8 has.",
    "Replaces bad bytes, and reports a name that was never saved.",
    replace("BINUNICODE 'w'", r"BINUNICODE b'w\xff'"),
    rules=STR,
    tier="extended",
)
invalid(
    "stop-on-empty-stack",
    ONE,
    "STOP comes before any object.",
    "Returns nothing, and calls it success.",
    new_pickle(""),
    rules=STACK,
)
invalid(
    "stack-underflow",
    ONE,
    "TUPLE2 finds one item on the stack.",
    "Pops an empty stack.",
    new_pickle("NONE; TUPLE2"),
    rules=STACK,
)
invalid(
    "pop-across-a-mark",
    ONE,
    "TUPLE2 would need an item from below a MARK.",
    "Lets an opcode reach below the last MARK.",
    new_pickle("NONE; MARK; NONE; TUPLE2; TUPLE"),
    rules=STACK,
    tier="exotic",
)
invalid(
    "no-mark",
    TWO,
    "SETITEMS has no MARK before it.",
    "Takes the bottom of the stack for a MARK.",
    replace("BINPUT 0; MARK", "BINPUT 0"),
    rules=MARK,
)
invalid(
    "odd-setitems",
    TWO,
    "SETITEMS is given a key with no value.",
    "Drops the odd item, or reads past it.",
    replace("SETITEMS", "BINUNICODE 'c'; SETITEMS"),
    rules=MARK,
)
invalid(
    "list-as-a-key",
    ONE,
    "A dict is given a list as a key.",
    "Hashes a key without checking that it can be one.",
    replace("BINUNICODE 'w'", "EMPTY_LIST"),
    rules=CONTAINERS,
    tier="exotic",
)
invalid(
    "append-to-a-dict",
    ONE,
    "APPEND is applied to a dict.",
    "Casts the target of APPEND without checking its type.",
    replace("SETITEM", "SETITEM; NONE; APPEND"),
    rules=STACK,
    tier="extended",
)
invalid(
    "setitem-on-a-tuple",
    ONE,
    "SETITEM is applied to a tuple.",
    "Ignores items that it cannot store.",
    replace("EMPTY_DICT", "EMPTY_TUPLE"),
    rules=STACK,
    tier="extended",
)
invalid(
    "arguments-not-a-tuple",
    ONE,
    "REDUCE is given None for its arguments.",
    "Casts the arguments of REDUCE without checking their type.",
    replace("EMPTY_TUPLE; REDUCE", "NONE; REDUCE"),
    rules="pickle.reduce",
    tier="extended",
)
invalid(
    "call-of-a-number",
    ONE,
    "REDUCE is given 5 as the function.",
    "Casts the function of REDUCE without checking its type.",
    replace("GLOBAL 'collections OrderedDict'", "BININT1 5"),
    rules="pickle.reduce",
    tier="extended",
)
either(
    "build-on-a-number",
    between("5000"),
    "BUILD gives attributes to an integer.",
    "Drops the state of BUILD without looking at its target.",
    replace("BININT2 5000", "BININT2 5000; EMPTY_DICT; BINUNICODE 'k'; NONE; SETITEM; BUILD"),
    rules="pickle.build",
)
invalid(
    "stack-global-of-numbers",
    between("5000"),
    "STACK_GLOBAL is given two integers.",
    "Casts the operands of STACK_GLOBAL without checking their types.",
    replace("BININT2 5000", "BININT1 1; BININT1 2; STACK_GLOBAL"),
    rules="pickle.global",
    features="protocol-4",
)
invalid(
    "frame-past-the-end",
    TWO,
    "A FRAME claims more bytes than the pickle has.",
    "Trusts the length of a frame.",
    replace("PROTO 2", "PROTO 4; FRAME 100000"),
    rules="pickle.frame",
    features="protocol-4",
)
invalid(
    "out-of-band-buffer",
    between("5000"),
    "NEXT_BUFFER asks for data that is outside the file.",
    "Invents a value for a buffer that it was never given.",
    replace("BININT2 5000", "NEXT_BUFFER"),
    rules="pickle.opcode",
    features="protocol-5",
)
