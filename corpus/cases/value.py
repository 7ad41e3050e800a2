"""Values that are not tensors. A reader need not report them, but it must get past them."""

from conformance.corpus.generator.case import Topic
from corpus.cases.common import between

topic = Topic("value", rules="pickle.reduce pickle.no-execution")


def value(name: str, expression: str, catches: str, rules: str = "", **more: object) -> None:
    topic.valid(name, between(expression), catches, **({"rules": rules} if rules else {}), **more)


value(
    "none-and-bools",
    "[None, True, False]",
    "Lacks NONE or NEWTRUE, or pushes nothing for them.",
    "pickle.opcode",
)
value(
    "ints",
    "[0, 255, 256, 65535, 65536, -1, 2**31 - 1, -2**31]",
    "Reads the wrong number of bytes for an integer.",
    "pickle.int",
)
value("big-int", "2**31", "Lacks LONG1, which a step count or a seed soon needs.", "pickle.int")
value(
    "int-above-64-bits",
    "[2**63, 2**64 - 1, -2**63 - 1, 2**127 + 1]",
    "Refuses a file for an integer that it has no use for, such as a random state.",
    "pickle.int",
    tier="extended",
)
value(
    "int-of-200-bytes",
    "2**1595 + 1",
    "Reads the length of LONG1 as signed.",
    "pickle.int",
    tier="extended",
)
value("int-of-300-bytes", "-2**2395 - 1", "Lacks LONG4.", "pickle.int", tier="extended")
value("float", "0.1", "Lacks BINFLOAT, or reads it as 4 bytes or as little-endian.", "pickle.float")
value(
    "float-specials",
    "[float('inf'), float('-inf'), float('nan'), -0.0, 5e-324]",
    "Fails on a float that JSON cannot hold, such as the best loss before training.",
    "pickle.float",
)
value(
    "string",
    r"['', 'line\nbreak', 'ctorch\nFloatStorage\n', 'end.']",
    "Scans for opcodes or names, and finds them inside a string.",
    "pickle.str",
)
value(
    "long-string",
    "'0123456789' * 7000",
    "Keeps 16 bits of a string's length, or reads a fixed part of the pickle.",
    "pickle.str",
)
value(
    "surrogates",
    r"['\ud800', 'a\udc80b', '\ude00\ud83d']",
    "Refuses a file for a string that is not strict UTF-8.",
    "pickle.str",
)
value(
    "bytes",
    r"b'\x00\xff\x80abc'",
    "Lacks _codecs.encode, which spells bytes at protocol 2.",
    "pickle.bytes weights-only.globals",
)
value(
    "empty-bytes",
    "b''",
    "Lacks __builtin__.bytes, which default torch.load refuses too.",
    "pickle.bytes weights-only.globals",
)
value("bytearray", r"bytearray(b'\x01\xfe')", "Lacks __builtin__.bytearray.", "pickle.bytes")
value(
    "set",
    "{1, 2, 3}",
    "Lacks __builtin__.set, which spells a set at protocol 2.",
    "pickle.containers pickle.reduce",
)
value(
    "set-of-bytes",
    "{b'abc'}",
    "Cannot put the result of a call into a set.",
    "pickle.containers pickle.bytes",
)
value(
    "frozenset",
    "frozenset({1, 2})",
    "Lacks __builtin__.frozenset.",
    "pickle.containers weights-only.globals",
)
value("complex", "1.5 - 2j", "Refuses a file for a call that it does not know.")
value(
    "range-and-slice",
    "[range(1, 9, 2), slice(1, None)]",
    "Fails on the Python 2 name xrange.",
    "pickle.global",
)
value("deque", "collections.deque([1, 2, 3], maxlen=5)", "Applies APPENDS to lists only.")
value(
    "namespace",
    "argparse.Namespace(lr=0.1, layers=[2, 3])",
    "Lacks NEWOBJ or BUILD, which training arguments need.",
    "pickle.reduce pickle.build weights-only.globals",
)
value("path", "pathlib.PurePosixPath('runs/first')", "Refuses a file for a class outside its list.")
value(
    "date",
    "datetime.datetime(2024, 5, 17, 12, 30)",
    "Fails on a call whose argument is itself a call.",
)
value(
    "class-and-function",
    "[nn.ReLU, torch.nn.functional.relu]",
    "Expects every global to be called.",
    "pickle.global",
)
value("size", "torch.Size([2, 3])", "Lacks torch.Size.", "pickle.reduce")
value(
    "device",
    "[torch.device('cpu'), torch.device('cuda', 1)]",
    "Lacks torch.device.",
    "pickle.reduce",
)
value(
    "dtype",
    "[torch.float16, torch.int4, torch.per_tensor_affine]",
    "Takes a dtype that is a value for the dtype of the next tensor.",
    "pickle.global",
)
value("layout", "torch.strided", "Lacks torch.serialization._get_layout.", "pickle.reduce")
value("memory-format", "torch.channels_last", "Fails on getattr, or runs it.")
value(
    "torch-version",
    "torch.torch_version.TorchVersion('2.14.1')",
    "Lacks the subclass of str that torch.__version__ is.",
    "pickle.reduce weights-only.globals",
)
value(
    "numpy-scalar",
    "np.float64(0.25)",
    "Lacks numpy's scalar, which a metric often is.",
    "pickle.reduce pickle.build weights-only.globals",
)
value(
    "numpy-array",
    "np.arange(1, 7, dtype=np.float32).reshape(2, 3)",
    "Expects the state of BUILD to be a dict.",
    "pickle.reduce pickle.build",
)
value(
    "numpy-object-array",
    "np.array(['a', 1, None], dtype=object)",
    "Expects the data of an array to be bytes.",
    "pickle.build",
)
topic.valid(
    "tensor-inside-object",
    between("argparse.Namespace(hidden=torch.arange(11., 16.))"),
    "Skips an object, and with it the storage and the memo entries inside.",
    rules="pickle.build storage.keys",
)

for name, source, catches in (
    (
        "unknown-class",
        "class Config: pass\nx = Config()\nx.depth = 3",
        "Imports what a file names.",
    ),
    (
        "slots",
        "class Point:\n    __slots__ = ('x', 'y')\nx = Point()\nx.x, x.y = 1, 2",
        "Expects the state of BUILD to be a dict, where slots make it a pair.",
    ),
    (
        "enum",
        "class Mode(enum.Enum):\n    TRAIN = 1\nx = Mode.TRAIN",
        "Fails on a call of a class that it does not know.",
    ),
    (
        "named-tuple",
        "Pair = collections.namedtuple('Pair', 'left right')\nx = Pair(1, 2)",
        "Expects the arguments of NEWOBJ to be empty.",
    ),
    (
        "list-subclass",
        "class History(list): pass\nx = History([1, 2])",
        "Cannot append to an object that NEWOBJ made.",
    ),
):
    topic.either(
        name,
        f"{source}\n{between('x')}",
        "The class lives in the script that saved the file.",
        catches,
        rules="pickle.no-execution pickle.reduce",
    )
