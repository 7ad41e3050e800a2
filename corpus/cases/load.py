"""Branches of torch.load that ordinary files do not reach."""

import re

from conformance.corpus.generator.assembly import NO_HOOKS, assemble, storage
from conformance.corpus.generator.case import Edit, Topic, carrier, flanked
from conformance.corpus.generator.edits import on_part, recode, replace
from corpus.cases.common import SIX, SIX_ASSEMBLED, value_is

topic = Topic("load")
UNUSUAL = "unusual-pickle"

# Subclasses
ARGUMENTS = f"MARK; {storage('1', 6)}; BININT1 0; BININT1 6; TUPLE1; BININT1 1; TUPLE1; NEWFALSE"
for name, value, kind in (
    ("tensor", SIX, "torch Tensor"),
    ("subclass", f"{SIX}.as_subclass(nn.Buffer)", "torch.nn.parameter Buffer"),
):
    topic.carried(
        f"from-type-{name}",
        value,
        "Leaves out a tensor that _rebuild_from_type makes, as torch 1.7 to 1.10 wrote it.",
        value_is(
            "GLOBAL 'torch._tensor _rebuild_from_type'; MARK; "
            f"GLOBAL 'torch._utils _rebuild_tensor_v2'; GLOBAL '{kind}'; "
            f"{ARGUMENTS}; {NO_HOOKS}; TUPLE; EMPTY_DICT; TUPLE; REDUCE"
        ),
        rules="tensor.subclass",
        features="subclass",
    )
topic.carried(
    "subclass-with-its-own-state",
    f"""
    class Tagged(torch.Tensor):
        def __getstate__(self): return ['tag', 2, 3]
        def __setstate__(self, state): self.tag = state
    {SIX}.as_subclass(Tagged)
    """,
    "Expects the state of a subclass to be a dict, though its __setstate__ may take anything.",
    fault="The class lives in the script that saved the file.",
    rules="tensor.subclass",
)

# Quantisers
MATRIX = "torch.arange(11., 17.).reshape(2, 3)"
PER_CHANNEL = (
    f"torch.quantize_per_channel({MATRIX}, torch.tensor([0.5, 0.25]).double(), "
    "torch.tensor([1, 2]), 0, torch.qint8)"
)
OF_FLOATS = PER_CHANNEL.replace(".double()", "").replace("[1, 2]", "[1., 2.]")
SCALES = "EMPTY_LIST; MARK; BINFLOAT 0.5; BINFLOAT 0.25; APPENDS"
POINTS = "EMPTY_LIST; MARK; BININT1 1; BININT1 2; APPENDS"


def quantised(
    name: str,
    catches: str,
    scheme: str = "per_channel_affine",
    scales: str = SCALES,
    points: str = POINTS,
    axis: int = 0,
    value: str = PER_CHANNEL,
    **more: str,
) -> None:
    """The scales and zero points are lists, as early releases wrote them."""
    assembly = (
        f"GLOBAL 'torch._utils _rebuild_qtensor'; MARK; {storage('1', 6, 'QInt8Storage')}; "
        "BININT1 0; BININT1 2; BININT1 3; TUPLE2; BININT1 3; BININT1 1; TUPLE2; "
        f"MARK; GLOBAL 'torch {scheme}'; {scales}; {points}; BININT {axis}; TUPLE; "
        f"NEWFALSE; {NO_HOOKS}; TUPLE; REDUCE"
    )
    edit = value_is(assembly, last_key="4")
    features = f"{UNUSUAL} rezipped"  # The records of the scales and zero points stay, unused.
    topic.carried(name, value, catches, edit, rules="tensor.quantized", features=features, **more)


quantised("scales-as-lists", "Expects the scales and zero points of a channel to be tensors.")
quantised(
    "scales-as-lists-with-float-zero-points",
    "Takes zero points in a list for integers, whatever the scheme.",
    fault="The scheme is one that torch.load takes and torch.save never writes.",
    value=OF_FLOATS,
    scheme="per_channel_affine_float_qparams",
    points="EMPTY_LIST; MARK; BINFLOAT 1.0; BINFLOAT 2.0; APPENDS",
    control="scales-as-lists",
)
ONE_ITEM = "EMPTY_LIST; {}; APPEND"
for name, fault, change in (
    ("axis-too-large", "The axis is 2, in a matrix.", {"axis": 2}),
    ("axis-negative", "The axis is -1.", {"axis": -1}),
    ("too-few-scales", "Two channels have one scale.", {"scales": ONE_ITEM.format("BINFLOAT 0.5")}),
    (
        "too-few-zero-points",
        "Two channels have one zero point.",
        {"points": ONE_ITEM.format("BININT1 1")},
    ),
    (
        "scheme-unknown",
        "The scheme is one that torch.load refuses.",
        {"scheme": "per_channel_symmetric"},
    ),
    (
        "scheme-misfit",
        "A scheme per tensor has the items of one per channel.",
        {"scheme": "per_tensor_affine"},
    ),
):
    quantised(
        f"quantiser-{name}",
        "Trusts a quantiser, and reads outside its lists.",
        fault=fault,
        control="scales-as-lists",
        **change,  # type: ignore[arg-type]
    )

# Legacy files
for name, second in {"one-dtype": "empty.view(0)", "two-dtypes": "empty.view(torch.int32)"}.items():
    topic.valid(
        f"legacy-empty-storage-twice-{name}",
        flanked(f"empty = torch.zeros(0)\n'x': empty, 'y': {second}"),
        "Expects a count for each use of an empty storage, or keeps the dtype of its first.",
        rules="legacy.data storage.one-dtype",
        legacy=True,
    )


def as_view(key: int, offset: int, size: int) -> Edit:
    """Moves a tensor's offset into its persistent id. BINPUT and its index stand between them."""
    view = assemble(f"BINUNICODE '{key}'; BININT1 {offset}; BININT1 {size}; TUPLE3")
    old = re.compile(b"N(tq.QK)" + re.escape(bytes([offset])), re.DOTALL)
    return on_part(
        f"the offset {offset} became that of a storage view",
        lambda stream: old.sub(lambda found: view + found[1] + b"\0", stream),
    )


topic.valid(
    "legacy-two-views",
    flanked("base = torch.arange(11., 23.)\n'x': base[2:5], 'y': base[7:]"),
    "Caches a view under the key of the storage that it is a view of.",
    as_view(key=7001, offset=2, size=3),
    as_view(key=7002, offset=7, size=5),
    rules="storage.view storage.sharing",
    features="storage-views",
    legacy=True,
)
topic.carried(
    "legacy-module-without-source",
    "nn.Identity()",
    "Expects text in the id of a module's class, which has None when torch found no source.",
    recode(
        "the file and the source of the class became None",
        lambda op: (
            "NONE"
            if op.name == "BINUNICODE" and op.argument.startswith(("model.py", "class "))
            else None
        ),
    ),
    rules="legacy.module",
    legacy=True,
)
COUNT = "BININT1 6; NONE; TUPLE"
for name, fault, old, new in (
    ("not-a-tuple", "A persistent id is a list.", COUNT, "BININT1 6; NONE; LIST"),
    ("too-short", "A persistent id has the five items of a ZIP file's.", COUNT, "BININT1 6; TUPLE"),
    ("too-long", "A persistent id has seven items.", COUNT, "BININT1 6; NONE; NONE; TUPLE"),
    ("view-is-a-number", "The view in a persistent id is 1.", COUNT, "BININT1 6; BININT1 1; TUPLE"),
    (
        "view-too-short",
        "The view in a persistent id has no size.",
        COUNT,
        "BININT1 6; BINUNICODE '7001'; BININT1 0; TUPLE2; TUPLE",
    ),
    (
        "unknown-tag",
        "Each persistent id starts with 'tensor'.",
        "BINUNICODE 'storage'",
        "BINUNICODE 'tensor'",
    ),
):
    topic.invalid(
        f"legacy-id-{name}",
        carrier(SIX),
        fault,
        "Checks persistent ids in ZIP files alone, or skips the tensor and goes on.",
        replace(old, new),
        rules="storage.view" if name.startswith("view") else "storage.persistent-id",
        legacy=True,
    )

# What the weights-only unpickler accepts, though torch.save writes it for no tensor
SAFE = "weights-only.opcodes"
COUNTER = "GLOBAL 'collections Counter'; EMPTY_TUPLE"
STATE = "EMPTY_DICT; BINUNICODE 'note'; BININT1 7; SETITEM"
topic.carried(
    "parameter-by-newobj",
    f"nn.Parameter({SIX})",
    "Follows a call of the Parameter class, but not NEWOBJ of it.",
    value_is(f"GLOBAL 'torch.nn.parameter Parameter'; {SIX_ASSEMBLED}; NEWTRUE; TUPLE2; NEWOBJ"),
    rules=f"tensor.parameter {SAFE}",
    features=UNUSUAL,
)
for name, value, assembly, catches, rule in (
    ("empty-set", "set()", "EMPTY_SET", "Accepts EMPTY_SET at protocol 4 alone.", "containers"),
    (
        "newobj",
        "collections.Counter()",
        f"{COUNTER}; NEWOBJ",
        "Makes a mapping by REDUCE alone.",
        "reduce",
    ),
    (
        "build-on-a-counter",
        "collections.Counter()",
        f"{COUNTER}; REDUCE; {STATE}; BUILD",
        "Allows BUILD on an OrderedDict alone.",
        "build",
    ),
    (
        "build-with-slots",
        "collections.Counter()",
        f"{COUNTER}; REDUCE; NONE; {STATE}; TUPLE2; BUILD",
        "Expects the state of BUILD to be a dict, where slots make it a pair.",
        "build",
    ),
):
    edit = value_is(assembly, last_key="1")
    topic.carried(name, value, catches, edit, rules=f"pickle.{rule} {SAFE}", features=UNUSUAL)
topic.carried(
    "build-on-an-exception",
    "error = ValueError('diverged')\nerror.step = 7\nerror",
    "Allows BUILD on an OrderedDict alone, or lacks the Python 2 module exceptions.",
    rules=f"pickle.build {SAFE}",
)
