"""What sits beside the tensors: bare storages, objects that are shared widely, and numpy."""

from conformance.corpus.generator.case import Topic, flanked
from corpus.cases.common import SIX, ramp

storages = Topic("bare-storage", rules="storage.persistent-id")
BASE = f"t = {SIX}\n"
for name, entries in {
    "float16": f"'x': {SIX}.half().storage()",
    "int64": f"'x': {SIX}.long().storage()",
    "empty": "'x': torch.zeros(0).storage()",
    "twice": BASE + "s = t.storage()\n'x': s, 'y': s",
    "in-a-list": f"'x': [{SIX}.storage(), torch.arange(21., 24.).storage()]",
    "before-its-tensor": BASE + "'x': t.storage(), 'y': t",
    "after-its-view": BASE + "'x': t[:2], 'y': t.storage()",
}.items():
    storages.valid(
        name, flanked(entries), "Expects a tensor for each storage, and loses its place."
    )
    storages.valid(
        f"legacy-{name}",
        flanked(entries),
        "Sizes the storages of a legacy file by their tensors, and gives zeros or the wrong data.",
        rules="legacy.data storage.persistent-id",
        legacy=True,
    )

shared = Topic("shared", rules="pickle.memo pickle.identity")
for name, value, count in (
    ("tuple", "tuple(range(1100))", 1000),
    ("list", "list(range(1100))", 200),
    ("dict", "dict.fromkeys(map(str, range(300)))", 200),
    ("string", "'0123456789' * 2000", 1000),
    ("tensor", SIX, 300),
    ("large-tensor", ramp(16000), 100),
):
    shared.valid(
        name,
        flanked(f"value = {value}\n**{{f'k{{i}}': value for i in range({count})}}"),
        "Copies or counts an object at each use, and refuses a small file as a bomb.",
    )
shared.valid(
    "storage",
    flanked(f"base = {ramp(16000)}\n**{{f'k{{i}}': base[50 * i:][:2] for i in range(300)}}"),
    "Copies or counts a storage for each of its views, and refuses a small file as a bomb.",
    rules="storage.sharing",
)

numpy = Topic("numpy", rules="pickle.reduce pickle.build", control="valid/plain/numpy")
FAMILIES = {
    **dict.fromkeys(("int8", "int16", "int32", "int64"), "[11, -12, 13]"),
    **dict.fromkeys(("uint8", "uint16", "uint32", "uint64"), "[11, 200, 13]"),
    **dict.fromkeys(("float16", "float32", "float64"), "[11.5, -12.25, 13]"),
    **dict.fromkeys(("complex64", "complex128"), "[11 + 1j, -12j, 13]"),
    "bool": "[True, False, True]",
    "str": r"['one', 'tw\xf6', 'three']",
    "bytes": r"[b'one', b'\xff', b'three']",
    "datetime64[s]": "['2024-05-17', '1969-01-01']",
    "timedelta64[ms]": "[11, -12]",
    "i4,f8": "[(11, 12.5), (13, 14.5)]",
    "V4": "[b'abcd', b'efgh']",
}
NAMES = {
    "datetime64[s]": "datetime",
    "timedelta64[ms]": "timedelta",
    "i4,f8": "record",
    "V4": "void",
}
for dtype, values in FAMILIES.items():
    name, array = NAMES.get(dtype, dtype), f"np.array({values}, {dtype!r})"
    numpy.carried(f"scalar-{name}", f"{array}[0]", f"Refuses a file for a numpy {name} scalar.")
    numpy.carried(f"array-{name}", array, f"Refuses a file for a numpy {name} array.")

MATRIX = "np.arange(11, 23, dtype=np.float32).reshape(3, 4)"
for name, value, what in (
    ("empty", "np.zeros(0)", "an array with no elements"),
    ("empty-matrix", "np.zeros((0, 3))", "a matrix with no rows"),
    ("empty-inner", "np.zeros((2, 0), np.int32)", "a matrix with no columns"),
    ("empty-objects", "np.array([], object)", "an empty array of objects"),
    ("empty-string", "np.str_('')", "a scalar with no bytes"),
    ("rank-zero", "np.array(11.5)", "an array with no dimensions"),
    ("fortran", f"np.asfortranarray({MATRIX})", "an array in column-major order"),
    ("strided", f"{MATRIX}[::2, 1:]", "a slice of an array"),
    ("big-endian", f"{MATRIX}.astype('>f4')", "a big-endian array"),
    ("dtype", "np.dtype('float32')", "a dtype that is a value"),
    ("two-of-a-dtype", f"[{MATRIX}, {MATRIX} + 20]", "an array whose dtype is in the memo"),
):
    numpy.carried(name, value, f"Refuses or misreads {what}.")
numpy.carried(
    "scalar-type",
    "np.float32",
    "Expects numpy's types to be called.",
    control="valid/plain/carrier",
)
for protocol in (3, 5):
    for name, value in {"empty": "np.zeros((0, 3))", "fortran": f"{MATRIX}.T"}.items():
        numpy.carried(
            f"{name}-at-protocol-{protocol}",
            value,
            f"Refuses or misreads such an array ({name}) as protocol {protocol} spells it.",
            protocol=protocol,
            control=name.replace("empty", "empty-matrix"),
        )
