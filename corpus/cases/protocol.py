"""The pickle protocols other than 2, as torch writes them when asked."""

from conformance.corpus.generator.case import Topic
from corpus.cases.common import FILL, ONE, TWO, between

topic = Topic("protocol", rules="pickle.protocol")
valid = topic.valid
LINEAR = FILL + "filled(nn.Linear(3, 2)).state_dict()"
FRAME, BYTES = "pickle.frame", "pickle.bytes"

valid(
    "0-without-tensors",
    r"""
    items = [1, -2**40, 0.5, True, None, 'gr\xf6\xdfe\n', (1, 2)]
    collections.OrderedDict(first={'items': items}, again=items)
    """,
    "Lacks the text opcodes of protocol 0.",
    protocol=0,
)
topic.either(
    "0",
    ONE,
    "The persistent id is the text of a tuple, which torch.load cannot use.",
    "Misreads the line that PERSID gives.",
    protocol=0,
    rules="pickle.protocol storage.persistent-id",
)
valid(
    "1",
    LINEAR,
    "Demands PROTO, or lacks INT, which spells a bool at protocol 1.",
    protocol=1,
    rules="pickle.protocol weights-only.opcodes",
)
valid(
    "1-long-keys",
    "{2**40: torch.arange(1., 4.), -2**33: torch.arange(4., 7.)}",
    "Lacks LONG, or trips on the L that ends it.",
    protocol=1,
    rules="pickle.int",
)
valid(
    "1-neg",
    "{'w': torch.tensor([1 + 2j, 3 - 4j]).conj().imag}",
    "Reads the INT 01 as a number, and misses a flag that is True.",
    protocol=1,
    rules="pickle.int tensor.math-bits",
)
valid(
    "1-object",
    between("argparse.Namespace(lr=0.1)"),
    "Lacks copy_reg._reconstructor, which stands for NEWOBJ at protocol 1.",
    protocol=1,
    rules="pickle.reduce",
)
valid("3", LINEAR, "Accepts protocol 2 alone.", protocol=3)
valid(
    "3-bytes",
    between(r"[b'', b'\xff' * 200, b'\x01' * 300]"),
    "Lacks SHORT_BINBYTES or BINBYTES, or reads a length as signed.",
    protocol=3,
    rules="pickle.bytes weights-only.opcodes",
)
valid(
    "3-set",
    between("{1, 2}"),
    "Knows the module __builtin__ but not builtins.",
    protocol=3,
    rules="pickle.global",
)
valid(
    "4",
    LINEAR,
    "Lacks FRAME, MEMOIZE, SHORT_BINUNICODE or STACK_GLOBAL.",
    protocol=4,
    rules="pickle.protocol pickle.frame weights-only.opcodes",
)
valid(
    "4-shared-module-name",
    "[torch.arange(1, 4).to(d) for d in (torch.float32, torch.int32, torch.uint16, torch.uint32)]",
    "Expects the strings of STACK_GLOBAL just before it, though the memo may give them.",
    protocol=4,
    rules="pickle.global pickle.identity",
)
valid(
    "4-long-keys",
    r"{'k' * 200: torch.arange(1., 4.), '\xe9' * 200: torch.arange(4., 7.), "
    r"'\u91cd': torch.arange(7., 9.)}",
    "Reads the length of SHORT_BINUNICODE as signed, or its text as Latin-1.",
    protocol=4,
    rules="pickle.str",
)
valid(
    "4-sets",
    between("[set(), {1, 2}, frozenset({3, 4})]"),
    "Lacks EMPTY_SET, ADDITEMS or FROZENSET.",
    protocol=4,
    rules="pickle.containers",
)
valid(
    "4-set-of-1000",
    between("set(range(1000))"),
    "Fails on the empty ADDITEMS that follows exactly 1,000 items.",
    protocol=4,
    rules="pickle.batching",
)
valid(
    "4-several-frames",
    between("[str(i) * 1000 for i in range(10, 50)]"),
    "Reads the first frame alone.",
    protocol=4,
    rules=FRAME,
)
valid(
    "4-outside-frames",
    between("'0123456789' * 7000"),
    "Expects every opcode to be inside a frame.",
    protocol=4,
    rules=FRAME,
)
valid(
    "4-no-frame",
    "None",
    "Demands a frame, though a pickle under 4 bytes has none.",
    protocol=4,
    rules=FRAME,
)
valid(
    "4-keyword-arguments",
    """
    class Arguments:
        __class__ = argparse.Namespace
        def __reduce_ex__(self, protocol):
            return copyreg.__newobj_ex__, (argparse.Namespace, (), {'lr': 0.1})
    {'a': torch.arange(1., 4.), 'x': Arguments(), 'b': torch.arange(4., 9.)}
    """,
    "Lacks NEWOBJ_EX, or pops two operands for it.",
    features="unknown-classes",  # The file names none, but users' declarations rely on the tag.
    protocol=4,
    rules="pickle.reduce",
)
valid(
    "4-nested-name",
    between("nn.Linear.forward"),
    "Cannot take a dotted name in STACK_GLOBAL.",
    protocol=4,
    rules="pickle.global",
)
valid("5", TWO, "Stops at protocol 4.", protocol=5)
valid(
    "5-bytearray", between(r"bytearray(b'\x01\xfe')"), "Lacks BYTEARRAY8.", protocol=5, rules=BYTES
)
valid(
    "5-numpy",
    between("np.arange(1., 4.)"),
    "Lacks numpy's _frombuffer, which protocol 5 uses.",
    protocol=5,
    rules="pickle.bytes pickle.reduce",
)

for opcode, code in (("ext1", 240), ("ext2", 2400), ("ext4", 240000)):
    topic.either(
        f"extension-{opcode}",
        f"copyreg.add_extension('argparse', 'Namespace', {code})\n"
        + between("argparse.Namespace(lr=0.1)"),
        "A class is named by its number in a registry that the file does not hold.",
        "Reads the wrong number of bytes for an extension code.",
        rules="pickle.global pickle.opcode",
    )
