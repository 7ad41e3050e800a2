"""Edges in float32: above all, each width of integer in each number of a tensor."""

from conformance.corpus.generator.assembly import storage, vector
from conformance.corpus.generator.case import Topic, flanked
from conformance.corpus.generator.edits import replace, respell
from corpus.cases.common import SIX, ramp

topic = Topic("edge")
MISTAKES = {
    128: "Reads BININT1 as signed",
    255: "Mishandles the largest BININT1",
    256: "Reads BININT2 in the wrong byte order, or keeps 8 bits of it,",
    32768: "Reads BININT2 as signed",
    65535: "Mishandles the largest BININT2",
    65536: "Reads BININT in the wrong byte order, or keeps 16 bits of it,",
}
# A tensor can have these without any data. corpus/cases/large.py has them in offsets and counts.
LONG_MISTAKES = {
    2**31 - 1: "Mishandles the largest BININT",
    2**31: "Lacks LONG1, or holds it in a signed 32-bit integer,",
    2**32 + 1: "Keeps 32 bits of a LONG1",
}

for number, mistake in MISTAKES.items():
    for role, value, rule, control in (
        ("size", ramp(number), "tensor.arguments", "valid/plain/carrier"),
        ("count", f"{ramp(number)}[:6]", "storage.size", "valid/plain/offset"),
        ("offset", f"{ramp(number + 6)}[{number}:]", "tensor.offset", f"count-{number}"),
        ("stride", f"{ramp(number + 1)}[::{number}]", "tensor.strides", f"count-{number}"),
    ):
        topic.carried(
            f"{role}-{number}",
            value,
            f"{mistake} in the {role}.",
            rules=f"pickle.int {rule}",
            control=control,
        )

for number, mistake in {**MISTAKES, **LONG_MISTAKES}.items():
    features = "big-ints" if number >= 2**31 else ""
    topic.carried(
        f"size-{number}-of-nothing",
        f"torch.zeros(0, {number})",
        f"{mistake} in the size of an empty tensor.",
        rules="pickle.int tensor.arguments",
        features=features,
    )
    topic.carried(
        f"unused-stride-{number}",
        f"torch.arange(11., 17.).as_strided((1, 6), ({number}, 1))",
        f"{mistake} in the stride of a dimension of size 1, and refuses the tensor.",
        rules="pickle.int tensor.strides",
        features=features,
    )

# Other writers, and Python 2, choose wider opcodes than a number needs.
for opcode in ("BININT", "LONG1", "LONG4", "INT", "LONG"):
    topic.carried(
        f"spelt-as-{opcode.lower()}",
        f"{ramp(1100)}[515:1031].reshape(2, 258)",
        f"Takes no {opcode} as a count, an offset, a size or a stride.",
        respell(dict.fromkeys(("BININT1", "BININT2"), opcode + " {}")),
        rules="pickle.int",
        features="unusual-pickle",
    )

# Edges that other cases show only to a reader of lists, of inner dicts or of integers.
topic.valid(
    "legacy-1001-storages",
    flanked("**{f't{i}': torch.tensor([i % 7 + 11.]) for i in range(999)}"),
    "Loses the first batch of the list of keys, which has two above 1,000 storages.",
    rules="legacy.keys pickle.batching",
    legacy=True,
)
topic.valid(
    "empty-under-two-floats",
    flanked("empty = torch.zeros(0)\n'x': empty, 'y': empty.view(torch.float16)"),
    "Keeps one dtype for each key, though an empty storage may have several.",
    rules="storage.one-dtype",
)
topic.carried(
    "root-from-the-memo",
    SIX,
    "Memoises a copy of the root dict while it is still empty.",
    replace("SETITEMS", "SETITEMS; POP; BINGET 0"),
    rules="pickle.memo",
    features="unusual-pickle",
)
topic.carried(
    "dict-left-on-stack",
    SIX,
    "Returns the bottom of the stack and not its top.",
    replace(
        "PROTO 2", f"PROTO 2; EMPTY_DICT; BINUNICODE 'x'; {vector(storage('0', 3), 3)}; SETITEM"
    ),
    fault="Another dict is left below the result.",
    rules="pickle.stop pickle.stack",
    features="unusual-pickle",
)
