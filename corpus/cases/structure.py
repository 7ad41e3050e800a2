"""Containers and keys: what decides the path of a tensor."""

from conformance.corpus.generator.case import Topic
from corpus.cases.common import TWO

topic = Topic("structure", rules="pickle.containers")
valid = topic.valid
T = "t = lambda i: torch.arange(1., 4.) + 10 * i\n"
BATCH, STR, INT = "pickle.batching", "pickle.str", "pickle.int"


def under(keys: str) -> str:
    """A dict with a different tensor under each key."""
    return f"keys = [{keys}]\n{{key: torch.arange(1., 4.) + 10 * i for i, key in enumerate(keys)}}"


valid("bare-tensor", "torch.arange(1., 7.).reshape(2, 3)", "Expects a dict at the root.")
valid(
    "none",
    "None",
    "Refuses a file that has no storages.",
    rules="record.pickle record.serialization-id",
)
valid("empty-dict", "{}", "Takes a checkpoint with no tensors for an error.")
valid(
    "dict-of-one",
    "{'w': torch.arange(1., 4.)}",
    "Lacks SETITEM, which a dict of one item uses, or swaps its key and value.",
)
valid("dict-of-two", TWO, "Pairs the items of SETITEMS wrongly.")
valid("list-of-one", "[torch.arange(1., 4.)]", "Lacks APPEND, which a list of one item uses.")
valid(
    "list",
    T + "[t(0), t(1), t(2)]",
    "Expects a dict at the root, or reverses the items of APPENDS.",
)
valid("list-with-gaps", T + "[None, t(0), 'text', 5, t(1)]", "Numbers only the tensors of a list.")
for size, name in enumerate(("one", "two", "three", "four"), start=1):
    opcode = f"TUPLE{size}" if size < 4 else "TUPLE"
    valid(
        f"tuple-of-{name}",
        T + f"tuple(t(i) for i in range({size}))",
        f"Does not look for tensors in a tuple that {opcode} made, or misplaces them.",
    )
valid(
    "empty-containers",
    T + "[[], {}, (), t(0), [t(1)], {'w': t(2)}, [], {}]",
    "Uses one object for every empty list or dict, or pushes nothing for it.",
)
valid("nested", T + "{'model': {'w': t(0)}}", "Reports only the tensors at the top level.")
valid(
    "nested-mixed",
    T + "{'a': [{'b': (t(0), [t(1), t(2)])}, t(3)], 'c': {'d': {'e': t(4), 'f': t(5)}}}",
    "Keeps one MARK and not a stack of them.",
    rules="pickle.mark pickle.containers",
)
valid(
    "same-name-twice",
    T + "{'model': {'w': t(0)}, 'ema': {'w': t(1)}}",
    "Names a tensor by its last key alone, so that one hides the other.",
)
valid(
    "beside-state-dict",
    T + "{'state_dict': {'w': t(0)}, 'model': {'w': t(1)}, 'best': t(2)}",
    "Descends into a well-known key and drops the rest.",
)
valid(
    "deep",
    T + "value = t(0)\nfor _ in range(20):\n    value = {'down': value, 'n': 1}\nvalue",
    "Stops descending after a few levels.",
    rules="pickle.containers pickle.mark",
)
valid(
    "very-deep",
    T + "value = t(0)\nfor _ in range(100):\n    value = [value]\nvalue",
    "Has a fixed limit on depth, far below Python's.",
    tier="extended",
)
valid(
    "ordered-dict",
    T + "collections.OrderedDict(b=t(0), a=t(1))",
    "Cannot fill a mapping that REDUCE made.",
    rules="pickle.reduce pickle.containers",
)
valid(
    "ordered-dict-of-one",
    T + "collections.OrderedDict(w=t(0))",
    "Applies SETITEM to plain dicts only.",
    rules="pickle.reduce pickle.containers",
)
valid(
    "ordered-dict-nested",
    T + "collections.OrderedDict(a=collections.OrderedDict(w=t(0)), "
    "b=collections.OrderedDict(w=t(1)))",
    "Uses one object for every OrderedDict.",
    rules="pickle.reduce",
)
valid(
    "ordered-dict-attribute",
    T + "d = collections.OrderedDict(w=t(0))\nd.w = t(1)\nd",
    "Merges the state of BUILD into the items, or lets it replace them.",
    rules="pickle.build",
)
valid(
    "defaultdict",
    T + "collections.defaultdict(None, w=t(0), b=t(1))",
    "Knows no mapping but dict and OrderedDict.",
    rules="pickle.reduce",
)
valid(
    "defaultdict-of-lists",
    T + "collections.defaultdict(list, w=[t(0), t(1)])",
    "Takes the factory of a defaultdict for its items.",
    rules="pickle.reduce",
)
valid(
    "counter",
    T + "collections.Counter({'w': t(0), 'n': 3})",
    "Misses the items of a Counter, which are its argument.",
    rules="pickle.reduce",
)
topic.either(
    "dict-subclass",
    T + "class Config(dict): pass\nConfig(w=t(0), b=t(1))",
    "The class lives in the script that saved the file.",
    "Drops the items that SETITEMS gives to an object of unknown class.",
    rules="pickle.reduce pickle.no-execution",
)

valid("integer-keys", under("0, 1, 7"), "Refuses keys that are not strings, as an optimizer's are.")
valid(
    "integer-keys-at-edges",
    under("127, 128, 255, 256, 32767, 32768, 65535, 65536, 2**31 - 1"),
    "Gets the sign or byte order of BININT1, BININT2 or BININT wrong.",
    rules=INT,
)
valid(
    "negative-keys", under("-1, -128, -129, -65536, -2**31"), "Reads BININT as unsigned.", rules=INT
)
valid(
    "long-keys",
    under("2**31, 2**32 + 5, 2**39, 2**53 - 1"),
    "Lacks LONG1, cuts it to 32 bits, or reads it in the wrong byte order.",
    rules=INT,
)
valid(
    "negative-long-keys",
    under("-2**31 - 1, -2**39, -2**40 + 3"),
    "Does not extend the sign of LONG1.",
    rules=INT,
)
valid(
    "integer-and-string-key",
    under("1, '1'"),
    "Turns keys into strings, so that one tensor replaces the other.",
    tier="extended",
)
valid(
    "dotted-keys",
    under("'a.b', 'a.0.c', '.d', 'e.', 'f/g', 'module.h'"),
    "Splits a key at dots or slashes, or strips a prefix from it.",
    rules=STR,
)
valid("empty-key", under("'', 'w'"), "Takes an empty string for a missing one.", rules=STR)
valid(
    "similar-keys", under("'w', 'W', 'w ', ' w'"), "Trims keys, or ignores their case.", rules=STR
)
valid(
    "non-ascii-keys",
    under(r"'gr\xf6\xdfe', '\u91cd\u307f', '\U0001f525'"),
    "Decodes strings as Latin-1, counts their length in characters, or stops at 16 bits.",
    rules=STR,
)
valid(
    "unnormalised-keys",
    under(r"'\xe9', 'e\u0301', '\ufeffw', 'w'"),
    "Normalises Unicode, or strips a byte order mark.",
    rules=STR,
    tier="extended",
)
valid(
    "control-characters-in-keys",
    under(r"""'a\x00b', 'a\nb', 'a\\nb', 'a"b', 'a\tb'"""),
    "Ends a string at NUL or a newline, or prints it without escaping.",
    rules=STR,
    tier="extended",
)
valid(
    "long-string-keys",
    under("'k' * 200, 'k' * 256, 'k' * 300"),
    "Reads one byte of a string's length, or has a fixed buffer for names.",
    rules=STR,
)
valid(
    "reserved-keys",
    under("'_metadata', '__proto__', 'constructor', 'version', '_extra_state'"),
    "Filters keys by name, or keeps them in an object that has meanings for some.",
)
valid(
    "torch-strings-as-keys",
    under("'storage', 'cpu', '0', 'torch'"),
    "Mishandles a string that the user and a persistent id share through the memo.",
    rules="pickle.identity pickle.memo",
)
valid(
    "other-keys",
    T + "{(1, 2): 'pair', 2.5: 'float', None: 'none', True: 'bool', 'w': t(0)}",
    "Refuses a whole dict for a key that is neither a string nor an integer.",
)

EDGES = "(0, 998, 999, 1000, 1999, 2000)"
for size, catches in {
    1000: "Fails on the empty batch that follows exactly 1,000 items.",
    1001: "Lets a second batch replace the first.",
    2001: "Handles two batches at most.",
}.items():
    valid(
        f"dict-of-{size}",
        T + f"{{i: t(i) if i in {EDGES} else i for i in range({size})}}",
        catches,
        rules=BATCH,
    )
valid(
    "list-of-1001",
    T + f"[t(i) if i in {EDGES} else i for i in range(1001)]",
    "Lets a second APPENDS replace the first, or puts it in front.",
    rules=BATCH,
)
valid(
    "ordered-dict-of-1001",
    T + f"collections.OrderedDict((i, t(i) if i in {EDGES} else i) for i in range(1001))",
    "Lets a SETITEM after a SETITEMS start afresh.",
    rules=BATCH,
)
valid(
    "list-of-1001-by-pickle-py",
    T + f"[t(i) if i in {EDGES} else i for i in range(1001)]",
    "Mishandles an APPEND after an APPENDS, as pickle.py writes it.",
    rules=BATCH,
    python_pickler=True,
    features="unusual-pickle",
)
valid(
    "tuple-of-1500",
    T + f"tuple(t(i) if i in {EDGES} else i for i in range(1500))",
    "Sizes its stack for one batch, though a tuple is never batched.",
    rules="pickle.batching pickle.stack",
)
