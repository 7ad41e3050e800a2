"""The memo: objects that occur twice, and cycles."""

from conformance.corpus.generator.assembly import storage, vector
from conformance.corpus.generator.case import Topic
from conformance.corpus.generator.edits import new_pickle, recode, replace, respell
from corpus.cases.common import TWO

topic = Topic("memo", rules="pickle.memo pickle.identity")
valid, invalid = topic.valid, topic.invalid
AB = "a, b = torch.arange(1., 4.), torch.arange(4., 7.)\n"
UNUSUAL = {"rules": "pickle.memo", "features": "unusual-pickle"}
PUTS = ("BINPUT", "BINGET")


def after_entries(count: int) -> str:
    """Fills the memo with that many lists, then fetches a tensor from each side of them."""
    return AB + f"[a, [[] for _ in range({count})], b, a, b]"


valid(
    "same-tensor-twice",
    AB + "{'a': a, 'b': b, 'a_again': a}",
    "Reports a tensor once, though two paths lead to it.",
)
valid(
    "same-dict-twice",
    AB + "d = {'a': a, 'b': b}\n{'model': d, 'ema': d}",
    "Memoises a copy of a dict while it is still empty.",
)
valid(
    "same-list-twice",
    AB + "items = [a, b]\n{'x': items, 'y': items}",
    "Memoises a copy of a list while it is still empty.",
)
valid(
    "same-ordered-dict-twice",
    AB + "d = collections.OrderedDict(a=a, b=b)\n[d, d]",
    "Memoises the result of REDUCE by value, before its items arrive.",
)
valid("same-tuple-twice", AB + "pair = (a, b)\n[pair, pair]", "Memoises only strings and globals.")
valid("same-key-twice", AB + "[{'weight': a}, {'weight': b}]", "Cannot take a key from the memo.")
valid(
    "fetched-many-times",
    AB + "[a, b, a, a, b, a]",
    "Removes an entry from the memo when it is fetched.",
)
valid(
    "equal-but-distinct",
    "a = torch.arange(1., 4.)\n[{'weight': a}, {''.join(['wei', 'ght']): a.clone()}]",
    "As a writer, shares strings or storages by value and not by identity.",
)
valid(
    "diamond",
    AB + "leaf = [a]\nleft = [leaf, leaf]\n[left, left, b]",
    "Takes a container that it has seen before for a cycle.",
)
valid("index-above-127", after_entries(150), "Reads the index of BINPUT or BINGET as signed.")
valid(
    "index-255-and-256",
    "keys = [f'k{i}' for i in range(270)]\n"
    "{'names': keys, 'd': {key: torch.tensor([i + 1.]) for i, key in enumerate(keys[248:256])}}",
    "Is off by one where BINGET gives way to LONG_BINGET.",
)
valid("index-above-255", after_entries(300), "Lacks LONG_BINGET, or keeps one byte of its index.")
valid(
    "index-above-65535",
    after_entries(65600),
    "Keeps 16 bits of a memo index, or has a memo of fixed size.",
    tier="extended",
)
valid(
    "memoize-above-255", after_entries(300), "Miscounts the entries that MEMOIZE makes.", protocol=4
)
valid(
    "list-cycle",
    AB + "items = [a]\nitems += [items, b]\nitems",
    "Recurses for ever on a list that contains itself.",
)
valid(
    "dict-cycle",
    AB + "root = {'a': a}\nroot['child'] = {'parent': root, 'b': b}\nroot",
    "Looks for a cycle of one step only.",
)
valid(
    "tuple-cycle",
    AB + "inner = [a]\npair = (inner, b)\ninner.append(pair)\npair",
    "Lacks POP, which discards the items of a tuple that reached itself.",
    rules="pickle.identity pickle.stack",
)
valid(
    "long-tuple-cycle",
    AB + "inner = [a]\nfour = (inner, 1, 2, b)\ninner.append(four)\n{'t': four, 'after': a}",
    "Lacks POP_MARK, or leaves its MARK behind.",
    rules="pickle.identity pickle.mark",
)

valid(
    "starts-at-one",
    TWO,
    "Appends to the memo and ignores the index, though Python 2 counts from 1.",
    recode(
        "each memo index was raised by 1",
        lambda op: f"{op.name} {op.argument + 1}" if op.name in PUTS else None,
    ),
    **UNUSUAL,
)
valid(
    "descending",
    TWO,
    "Expects memo indices to ascend.",
    recode(
        "each memo index i became 200 - 3i",
        lambda op: f"{op.name} {200 - 3 * op.argument}" if op.name in PUTS else None,
    ),
    **UNUSUAL,
)
valid(
    "long-forms",
    TWO,
    "Keeps separate memos for the short and the long opcodes.",
    respell({"BINPUT": "LONG_BINPUT {}"}),
    **UNUSUAL,
)
valid(
    "text-forms",
    TWO,
    "Lacks PUT and GET, whose index is decimal text.",
    respell({"BINPUT": "PUT {}", "BINGET": "GET {}"}),
    **UNUSUAL,
)
A, B = vector(storage("0", 3), 3), vector(storage("1", 3), 3)
valid(
    "unused",
    AB + "[a, b]",
    "Expects a put after every object, though an optimised pickle has none.",
    new_pickle(f"EMPTY_LIST; MARK; {A}; {B}; APPENDS"),
    **UNUSUAL,
)
valid(
    "slot-reused",
    AB + "[a, a, b, b]",
    "Keeps the first object that was put at an index.",
    new_pickle(f"EMPTY_LIST; MARK; {A}; BINPUT 0; BINGET 0; {B}; BINPUT 0; BINGET 0; APPENDS"),
    **UNUSUAL,
)
valid(
    "memoize-after-put",
    AB + "[a, b, b, a]",
    "Counts MEMOIZE by itself, where its index is the size of the memo.",
    new_pickle(f"EMPTY_LIST; MARK; {A}; BINPUT 0; {B}; MEMOIZE; BINGET 1; BINGET 0; APPENDS"),
    rules="pickle.memo",
    features="unusual-pickle protocol-4",
)
valid(
    "storage-fetched",
    "base = torch.arange(1., 7.)\n[base[:2], base[2:]]",
    "Cannot memoise the result of BINPERSID, as libtorch does.",
    new_pickle(
        f"EMPTY_LIST; MARK; {vector(storage('0', 6) + '; BINPUT 0', 2)}; "
        f"{vector('BINGET 0', 4, offset=2)}; APPENDS"
    ),
    **UNUSUAL,
)
valid(
    "filled-after-fetch",
    AB + "items = [a, b]\n(items, items)",
    "Copies a list when it is fetched, and misses what is added later.",
    new_pickle(f"EMPTY_LIST; BINPUT 0; {A}; APPEND; BINGET 0; {B}; APPEND; TUPLE2"),
    **UNUSUAL,
)

invalid(
    "never-put",
    TWO,
    "BINGET asks for index 99, which was never put.",
    "Pushes None for a missing memo entry.",
    replace("BINGET 6", "BINGET 99"),
    rules="pickle.memo",
)
invalid(
    "hole",
    TWO,
    "BINGET asks for index 6, whose put is gone.",
    "Cannot tell a hole in its memo array from an entry.",
    replace("BINPUT 6", ""),
    rules="pickle.memo",
)
invalid(
    "put-on-empty-stack",
    TWO,
    "BINPUT comes before any object.",
    "Reads the top of an empty stack.",
    replace("PROTO 2", "PROTO 2; BINPUT 50"),
    rules="pickle.stack",
    tier="extended",
)
