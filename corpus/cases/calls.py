"""Calls whose order, state or dropped result matters, and tensors that are made in other ways."""

import struct

from conformance.corpus.generator.assembly import NO_HOOKS, storage, vector
from conformance.corpus.generator.case import Edit, Topic
from conformance.corpus.generator.edits import new_pickle, replace, set_record
from corpus.cases.legacy import window

topic = Topic("call", features="unusual-pickle", tier="exotic")
carried = topic.carried

FOUR = "torch.arange(11., 15.)"
VIEW = f"{storage('1', 4)}; BININT1 0; BININT1 4; TUPLE1; BININT1 1; TUPLE1"
TENSOR = vector(storage("1", 4), 4)
BEFORE = vector(storage("0", 3), 3)
# A call that does nothing but make a number.
HARMLESS = "GLOBAL '__builtin__ complex'; BINFLOAT 1.5; BINFLOAT 2.5; TUPLE2; REDUCE"


def carrying(value: str, first: str = "", after_key: str = "2") -> Edit:
    """The carrier's pickle with no use of the memo, and with `value` for its middle value."""
    return new_pickle(
        f"{first}; EMPTY_DICT; MARK; BINUNICODE 'before'; {BEFORE}; BINUNICODE 'x'; {value}; "
        f"BINUNICODE 'after'; {vector(storage(after_key, 5), 5)}; SETITEMS"
    )


def with_attribute(function: str, arguments: str, name: str, value: str) -> str:
    return (
        f"GLOBAL 'torch._tensor _rebuild_from_type_v2'; MARK; GLOBAL 'torch._utils {function}'; "
        f"GLOBAL 'torch Tensor'; MARK; {arguments}; TUPLE; "
        f"EMPTY_DICT; BINUNICODE {name!r}; {value}; SETITEM; TUPLE; REDUCE"
    )


def parameter_with_data(tensor: str, data: str) -> str:
    return (
        f"GLOBAL 'torch._utils _rebuild_parameter_with_state'; MARK; {tensor}; NEWTRUE; "
        f"{NO_HOOKS}; EMPTY_DICT; BINUNICODE 'data'; {data}; SETITEM; TUPLE; REDUCE"
    )


def from_numpy(dtype: str) -> str:
    """What an XLA tensor of FOUR was saved as, until torch had a function that takes a tensor."""
    data = struct.pack("<4f", 11, 12, 13, 14).decode("latin-1")
    encode = "GLOBAL '_codecs encode'; BINUNICODE {!r}; BINUNICODE 'latin1'; TUPLE2; REDUCE"
    return f"""
        GLOBAL 'torch._utils _rebuild_device_tensor_from_numpy'; MARK
        GLOBAL 'numpy._core.multiarray _reconstruct'; GLOBAL 'numpy ndarray'; BININT1 0; TUPLE1
        {encode.format("b")}; TUPLE3; REDUCE; MARK; BININT1 1; BININT1 4; TUPLE1
        GLOBAL 'numpy dtype'; BINUNICODE 'f4'; NEWFALSE; NEWTRUE; TUPLE3; REDUCE
        MARK; BININT1 3; BINUNICODE '<'; NONE; NONE; NONE; BININT -1; BININT -1; BININT1 0; TUPLE
        BUILD; NEWFALSE; {encode.format(data)}; TUPLE; BUILD
        GLOBAL 'torch {dtype}'; BINUNICODE 'xla:0'; NEWFALSE; TUPLE; REDUCE
    """


EFFECTS = {"rules": "pickle.effects", "features": "unusual-pickle objects"}
carried(
    "popped",
    FOUR,
    "Takes the result of a popped call, such as dill writes, for the next value.",
    carrying(f"{TENSOR}; {HARMLESS}; POP"),
    **EFFECTS,
)
carried(
    "popped-first",
    FOUR,
    "Takes the first object of the pickle for the saved one.",
    carrying(TENSOR, first=f"{HARMLESS}; POP"),
    **EFFECTS,
)
carried(
    "popped-tensor",
    FOUR,
    "Reports every tensor that the pickle makes, also one that it drops.",
    carrying(f"{TENSOR}; {BEFORE}; POP"),
    rules="pickle.effects",
)
carried(
    "dict-filled-late",
    f"{{'w': {FOUR}}}",
    "Loses the items of a dict that is fetched, filled and popped, as dill does with globals.",
    carrying(f"EMPTY_DICT; BINPUT 0; BINGET 0; BINUNICODE 'w'; {TENSOR}; SETITEM; POP"),
    rules="pickle.effects pickle.memo",
)

CHANGED = "An argument of a call is changed after the call."
carried(
    "bits-set-afterwards",
    FOUR,
    "Evaluates calls after STOP, and so applies a neg bit that the call did not see.",
    carrying(
        f"GLOBAL 'torch._utils _rebuild_tensor_v2'; MARK; {VIEW}; NEWFALSE; {NO_HOOKS}; "
        "EMPTY_DICT; BINPUT 0; TUPLE; REDUCE; BINGET 0; BINUNICODE 'neg'; NEWTRUE; SETITEM; POP"
    ),
    rules="pickle.call-order",
    fault=CHANGED,
)
carried(
    "source-changed-afterwards",
    f"collections.OrderedDict(w={FOUR})",
    "Keeps the argument of OrderedDict in place of a copy, and so sees a later change to it.",
    carrying(
        f"GLOBAL 'collections OrderedDict'; EMPTY_DICT; BINPUT 0; BINUNICODE 'w'; {TENSOR}; "
        f"SETITEM; TUPLE1; REDUCE; BINGET 0; BINUNICODE 'w'; {BEFORE}; SETITEM; POP"
    ),
    rules="pickle.call-order",
    fault=CHANGED,
)

for name, made in {
    "class": "GLOBAL 'torch FloatTensor'; EMPTY_TUPLE; REDUCE",
    "base-class": "GLOBAL 'torch Tensor'; EMPTY_TUPLE; REDUCE",
}.items():
    carried(
        f"{name}-then-state",
        FOUR,
        "Knows a tensor only by a rebuild function, and leaves out those of early 2017.",
        carrying(f"{made}; MARK; {VIEW}; TUPLE; BUILD"),
        rules="tensor.state",
        features="old-rebuild",
    )
carried(
    "state-has-the-tensor-itself",
    f"torch.nn.Parameter({FOUR})",
    "Refuses a Parameter whose class puts `data` into its state, as those of bitsandbytes do.",
    carrying(parameter_with_data(TENSOR, TENSOR)),
    rules="tensor.state tensor.parameter",
    features="attributes",
)
REPLACED = {"rules": "tensor.state", "fault": "The state replaces the tensor's values."}
carried(
    "state-sets-data",
    f"torch.nn.Parameter({FOUR})",
    "Reports the values that a Parameter had before its state replaced them.",
    carrying(parameter_with_data(BEFORE, TENSOR)),
    features="attributes",
    **REPLACED,
)
carried(
    "state-sets-real",
    "torch.full((4,), 7.)",
    "Reports the values that a tensor had before its state overwrote them.",
    carrying(
        with_attribute("_rebuild_tensor_v2", f"{VIEW}; NEWFALSE; {NO_HOOKS}", "real", "BINFLOAT 7.")
    ),
    set_record("data/1", struct.pack("<4f", 11, 12, 13, 14)),
    features="attributes",
    **REPLACED,
)
carried(
    "parameter-then-state",
    f"torch.nn.Parameter({FOUR}, requires_grad=False)",
    "Reports the argument of a Parameter to which BUILD then gives another storage.",
    carrying(
        f"GLOBAL 'torch.nn.parameter Parameter'; {BEFORE}; NEWFALSE; TUPLE2; REDUCE; "
        f"MARK; {VIEW}; TUPLE; BUILD"
    ),
    **REPLACED,
)

carried(
    "device-tensor-with-attributes",
    FOUR,
    "Leaves out an XLA tensor that has an attribute.",
    carrying(
        with_attribute(
            "_rebuild_device_tensor_from_cpu_tensor",
            f"{TENSOR}; GLOBAL 'torch float32'; BINUNICODE 'xla:0'; NEWFALSE",
            "step",
            "BININT1 1",
        )
    ),
    rules="tensor.device tensor.subclass",
    features="device cpu-copy attributes",
)
for dtype in ("float32", "bfloat16"):
    carried(
        f"device-tensor-from-numpy-{dtype}",
        f"{FOUR}.to(torch.{dtype})",
        "Leaves out an XLA tensor that was saved as a numpy array, or gives it the array's dtype.",
        carrying(from_numpy(dtype)),
        rules="tensor.device",
        features="device cpu-copy numpy",
    )

carried(
    "unknown-rebuild-function",
    "None",
    "Guesses the values of a call that only looks like a known rebuild function.",
    carrying(BEFORE.replace("_rebuild_tensor_v2", "_rebuild_tensor_v9"), after_key="1"),
    rules="tensor.unknown",
    fault="The function does not exist.",
)
carried(
    "backend-metadata",
    FOUR,
    "Refuses a key of the seventh argument that a backend put there, or takes it for a math bit.",
    carrying(
        f"GLOBAL 'torch._utils _rebuild_tensor_v2'; MARK; {VIEW}; NEWFALSE; {NO_HOOKS}; "
        "EMPTY_DICT; BINUNICODE 'tiled'; NEWTRUE; SETITEM; TUPLE; REDUCE"
    ),
    rules="tensor.math-bits",
)
carried(
    "int-with-a-leading-zero",
    "torch.arange(11., 25.)[8:10]",
    "Reads INT 010 as ten, where Python reads eight.",
    replace("BININT1 8", "INT '010'"),
    rules="pickle.int",
    fault="An offset is written in octal.",
)
topic.either(
    "view-key-used-twice",
    "base = torch.arange(1., 13.)\n[base[2:5], base[2:5]]",
    "Two different views have one key.",
    "Gives the second view its own window, where torch gives it the first.",
    new_pickle(
        f"EMPTY_LIST; MARK; {vector(window('7001', 2, 3), 3)}; {vector(window('7001', 8, 3), 3)}; "
        "APPENDS"
    ),
    legacy=True,
    rules="storage.view",
    features="storage-views",
)
carried(
    "viewed-as-quantized",
    f"torch.quantize_per_tensor({FOUR}, 1., 0, torch.qint8)",
    "Refuses a tensor that got a quantised dtype from view(), and so has no quantiser.",
    carrying(vector(storage("1", 4, "QInt8Storage"), 4)),
    rules="tensor.dtype",
    features="quantized",
    only_loaded=True,
)
