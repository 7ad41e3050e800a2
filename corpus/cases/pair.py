"""Features in combination, where real readers have a path of their own for each."""

from conformance.corpus.generator.case import Topic, flanked
from corpus.cases.common import SIX

topic = Topic("pair")

# Container by protocol by kind of value. Each protocol spells these with other opcodes.
KINDS = {
    "scalars": ("[None, True, False, -7, 70000, 0.25, 'text']", "pickle.opcode"),
    "long": ("[2**40, -2**70]", "pickle.int"),
    "non-ascii": (r"['\xe9', '\u91cd' * 100]", "pickle.str"),
    "bytes": (r"[b'', b'\xff\x00', b'\x80' * 300, bytearray(b'\xfe')]", "pickle.bytes"),
    "set": ("[{1, 2}, frozenset({3})]", "pickle.containers"),
    "tuples": (f"((), ({SIX},), (1, 2), (1, 2, 3), (1, 2, 3, 4))", "pickle.containers"),
    "ordered-dict": (
        f"d = collections.OrderedDict(w={SIX})\nd._metadata = {{'version': 1}}\nd",
        "pickle.reduce pickle.build",
    ),
    "object": ("argparse.Namespace(lr=0.25)", "pickle.reduce pickle.build"),
    "numpy": ("[np.arange(11., 14.), np.float32(0.25)]", "pickle.reduce pickle.build"),
    "parameter": (f"nn.Parameter({SIX})", "tensor.parameter"),
    "attributes": (f"nn.Buffer({SIX})", "tensor.subclass"),
    "storage": (f"{SIX}.storage()", "storage.persistent-id"),
}
for container, protocols in {"legacy": (1, 2, 3, 4, 5), "zip": (1, 3, 4, 5)}.items():
    for protocol in protocols:
        where = f"in a {'ZIP' if container == 'zip' else container} file at protocol {protocol}"
        if container == "legacy" and protocol != 2:
            topic.carried(
                f"legacy-{protocol}",
                SIX,
                f"Cannot read the five pickles {where}.",
                rules="legacy.header pickle.protocol",
                legacy=True,
                protocol=protocol,
            )
        for kind, (value, rules) in KINDS.items():
            topic.carried(
                f"{container}-{protocol}-{kind}",
                value,
                f"Stumbles on this kind of value ({kind}) {where} alone.",
                rules=f"{rules} pickle.protocol",
                legacy=container == "legacy",
                protocol=protocol,
            )

# Parameter by view by dtype, and the same views and dtypes in a legacy file.
VIEWS = {
    "whole": ("", "tensor.arguments"),
    "offset": ("[4:8]", "tensor.offset"),
    "transposed": (".reshape(3, 4).t()", "tensor.strides"),
    "expanded": (".expand(2, 12)", "tensor.strides"),
    "scalar": ("[5]", "tensor.offset"),
}
# Each width, each float, and each route through the rebuild functions.
DTYPES = ("float32", "float16", "bfloat16", "float64", "int64", "uint8", "complex64", "uint16")
for dtype in DTYPES:
    for view, (suffix, rule) in VIEWS.items():
        tensor = f"torch.arange(31, 43).to(torch.{dtype}){suffix}"
        what = f"this view ({view}) of {dtype}"
        is_plain = dtype == "float32" and view == "whole"
        if dtype != "float32" and view != "whole":
            topic.carried(f"{view}-{dtype}", tensor, f"Misreads {what}.", rules=rule)
        if not is_plain:
            topic.carried(
                f"parameter-{view}-{dtype}",
                f"nn.Parameter({tensor}, requires_grad={'int' not in dtype})",
                f"Drops or misreads {what} inside a Parameter alone.",
                rules=f"tensor.parameter {rule}",
            )
        if not is_plain and dtype in ("float32", "float16", "int64"):
            topic.carried(
                f"legacy-{view}-{dtype}",
                tensor,
                f"Misreads {what} in a legacy file alone, or the storage after it.",
                rules=f"legacy.data {rule}",
                legacy=True,
            )
OTHER_LEGACY_DTYPES = "bfloat16 float64 int8 int16 int32 uint8 bool complex64 complex128"
for dtype in OTHER_LEGACY_DTYPES.split():
    topic.carried(
        f"legacy-whole-{dtype}",
        f"torch.tensor([1, 0, 3, 4, 0]).to(torch.{dtype})",
        f"Has the wrong element size for {dtype} in a legacy file, and misplaces the next storage.",
        rules="legacy.data storage.class",
        legacy=True,
    )

# Views with as many elements as their storage, which are not the storage.
AS_MANY = {
    "expanded-element": "torch.arange(11., 14.)[1:2].expand(3)",
    "expanded-first-element": "torch.arange(11., 14.)[:1].expand(3)",
    "expanded-row": f"{SIX}[:3].expand(2, 3)",
    "expanded-column": f"{SIX}[3:].reshape(3, 1).expand(3, 2)",
    "windows": f"{SIX}.as_strided((2, 3), (2, 1), 1)",
    "transposed": f"{SIX}.reshape(2, 3).t()",
    "permuted-cube": "torch.arange(11., 19.).reshape(2, 2, 2).permute(1, 2, 0)",
}
for name, view in AS_MANY.items():
    catches = "Returns the whole storage for any view that has as many elements."
    topic.carried(f"as-many-{name}", view, catches, rules="tensor.strides")
    topic.carried(f"legacy-as-many-{name}", view, catches, rules="tensor.strides", legacy=True)

# The ways in which a Parameter or a buffer comes to sit beside a plain tensor.
MODULE = f"m = nn.Module()\nm.w = nn.Parameter({SIX})\nm.b = nn.Buffer(torch.arange(21., 24.))\n"
for name, entries, what in (
    ("keep-vars", MODULE + "**m.state_dict(keep_vars=True)", "state_dict(keep_vars=True) gives"),
    ("frozen", f"'x': nn.Parameter({SIX}, requires_grad=False)", "is not trained"),
    ("empty", "'x': nn.Parameter(torch.zeros(0, 3))", "has no elements"),
    ("and-its-data", f"p = nn.Parameter({SIX})\n'x': p, 'y': p.data", "shares its storage"),
):
    topic.valid(
        f"parameter-{name}",
        flanked(entries),
        f"Drops a Parameter that {what}.",
        rules="tensor.parameter",
    )
