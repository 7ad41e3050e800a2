#!/usr/bin/env python3
"""An example reader of torch.save checkpoints, written from SPEC.md and meant to be ported.

    python3 example_reader.py FILE

Prints one JSON line (path, dtype, shape, sha256) for each dense tensor and exits with 0, or
refuses the file with a reason on standard error and exits with 1. It needs Python 3.8 and no
packages, and never imports or runs anything that a file names.

It covers the core tier, and also zip64, deflate, big-endian data, all dense dtypes, conj and neg
bits, subclasses and most of protocols 3 to 5. It reads past other objects. It refuses legacy
files, the text opcodes, EXT1 to EXT4, NEWOBJ_EX and the sets of protocol 4.
Names in square brackets are rules of the specification.
"""

from __future__ import annotations

import hashlib
import itertools
import json
import math
import struct
import sys
import zlib
from dataclasses import dataclass, field
from typing import Any, Callable, Iterable, Iterator

# Limits of this reader, not of the format: a tiny file can describe endless work.
MAX_EXPANDED_BYTES = 1 << 31  # for a tensor that is larger than its storage
MAX_REVISITS = 2_000_000  # for steps of the walk that come from shared containers
MAX32 = 0xFFFFFFFF

CLASSES = {
    "HalfStorage": "float16",
    "FloatStorage": "float32",
    "DoubleStorage": "float64",
    "BFloat16Storage": "bfloat16",
    "CharStorage": "int8",
    "ShortStorage": "int16",
    "IntStorage": "int32",
    "LongStorage": "int64",
    "ByteStorage": "uint8",
    "BoolStorage": "bool",
    "ComplexFloatStorage": "complex64",
    "ComplexDoubleStorage": "complex128",
    "QInt8Storage": "qint8",
    "QUInt8Storage": "quint8",
    "QInt32Storage": "qint32",
    "QUInt4x2Storage": "quint4x2",
    "QUInt2x4Storage": "quint2x4",
}
WIDTHS = {
    name: width
    for width, names in (
        (1, "int8 uint8 bool qint8 quint8 quint4x2 quint2x4 bits8 bits1x8 bits2x4 bits4x2"),
        (1, "float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu"),
        (1, "float4_e2m1fn_x2"),
        (2, "float16 bfloat16 int16 uint16 bits16"),
        (4, "float32 int32 uint32 qint32 complex32 bcomplex32"),
        (8, "float64 int64 uint64 complex64"),
        (16, "complex128"),
    )
    for name in names.split()
}
# The number of arguments that each function needs, and the number that it allows.
ARITY = {
    "_rebuild_tensor": (4, 4),
    "_rebuild_tensor_v2": (6, 7),
    "_rebuild_tensor_v3": (7, 8),
    "_rebuild_parameter": (3, 3),
    "_rebuild_parameter_with_state": (4, 4),
}
NOT_DENSE = {
    "_rebuild_" + name
    for name in (
        "wrapper_subclass",
        "qtensor",
        "sparse_tensor",
        "sparse_csr_tensor",
        "nested_tensor",
        "meta_tensor_no_storage",
        "device_tensor_from_numpy",
    )
}


class Refused(Exception):
    """The file is invalid, or needs something that this reader lacks."""


def need(condition: object, reason: str) -> None:
    if not condition:
        raise Refused(reason)


class Cursor:
    """Every read goes through here, so that no length is trusted [file.complete]."""

    def __init__(self, data: memoryview, position: int = 0) -> None:
        self.data, self.position = data, position

    def take(self, length: int) -> memoryview:
        start, self.position = self.position, self.position + length
        need(0 <= start <= self.position <= len(self.data), "data ends early [file.complete]")
        return self.data[start : self.position]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def counted(self, layout: str) -> bytes:
        return bytes(self.take(self.unpack(layout)[0]))

    def line(self) -> str:
        return b"".join(iter(lambda: bytes(self.take(1)), b"\n")).decode("utf-8")


class Archive:
    """The ZIP container. It is parsed here because libraries fail on a CRC of 0 [zip.crc]."""

    def __init__(self, data: bytes) -> None:
        need(data[:4] == b"PK\3\4", "not a ZIP checkpoint; legacy is unsupported [file.kind]")
        self.data = memoryview(data)
        self.entries: dict[bytes, tuple[int, ...]] = {}
        count, directory = self.find_directory()
        for _ in range(count):
            self.add_entry(directory)
        need(count and directory.position == len(directory.data), "bad count [zip.directory]")
        self.prefix = next(iter(self.entries)).split(b"/")[0] + b"/"
        need(all(n.startswith(self.prefix) for n in self.entries), "stray entry [zip.prefix]")

    def find_directory(self) -> tuple[int, Cursor]:
        start = max(0, len(self.data) - 65557)
        found = bytes(self.data[start:-18]).rfind(b"PK\5\6")  # the whole record must fit
        need(found >= 0, "no end record, so the file is cut [file.complete]")
        end = start + found
        count, size, offset = Cursor(self.data, end).unpack("<10xHII")
        signature, end64 = Cursor(self.data, end - 20).unpack("<4s4xQ")
        if signature == b"PK\6\7":
            signature, count, size, offset = Cursor(self.data, end64).unpack("<4s28xQQQ")
            need(signature == b"PK\6\6", "no zip64 end record [zip.zip64]")
        return count, Cursor(Cursor(self.data, offset).take(size))

    def add_entry(self, directory: Cursor) -> None:
        fields = directory.unpack("<4s4xHH4xIIIHHH8xI")
        signature, flags, method, crc, packed, size, *lengths, offset = fields
        need(signature == b"PK\1\2", "damaged entry [zip.directory]")
        raw_name, extra, _ = [directory.take(length) for length in lengths]
        if MAX32 in (size, packed, offset):
            wide = zip64_field(Cursor(extra))
            size, packed, offset = [
                wide.unpack("<Q")[0] if n == MAX32 else n for n in (size, packed, offset)
            ]
        name = bytes(raw_name).lower()  # on bytes, this folds ASCII letters only
        need(name not in self.entries, f"two entries named {name!r} [zip.unique-names]")
        need(offset + 30 + packed <= len(self.data), "entry outside the file [zip.directory]")
        self.entries[name] = (flags, method, crc, packed, size, offset)

    def find(self, name: str) -> tuple[int, ...]:
        return self.entries.get(self.prefix + name.encode("utf-8").lower(), ())

    def read(self, name: str) -> memoryview:
        need(self.find(name), f"no record {name!r} [record.pickle, record.version, storage.record]")
        flags, method, crc, packed, size, offset = self.find(name)
        need(not flags & 1 and method in (0, 8), f"cannot unpack {name!r} [zip.method]")
        cursor = Cursor(self.data, offset)
        signature, name_length, extra_length = cursor.unpack("<4s22xHH")
        need(signature == b"PK\3\4", f"no local header for {name!r} [zip.data-offset]")
        cursor.take(name_length + extra_length)  # only the local lengths include the padding
        data = cursor.take(packed)
        if method == 8:  # [zip.stored]; one byte more than promised shows a false size
            data = memoryview(zlib.decompressobj(-15).decompress(data, size + 1))
        need(len(data) == size, f"wrong size for {name!r} [zip.directory]")
        need(crc == 0 or crc == zlib.crc32(data), f"wrong CRC for {name!r} [zip.crc]")
        return data


def zip64_field(extra: Cursor) -> Cursor:
    while extra.unpack("<H")[0] != 1:  # [zip.zip64]; the cursor refuses if there is none
        extra.counted("<H")
    return Cursor(memoryview(extra.counted("<H")))


@dataclass(frozen=True)
class Global:
    """Two strings that are compared, never resolved [pickle.no-execution]."""

    module: str
    name: str


MAPPINGS = (Global("collections", "OrderedDict"), Global("collections", "Counter"))


@dataclass(eq=False)
class Instance:
    """An OrderedDict, a Counter or an opaque object. Unlike a plain dict it takes BUILD."""

    maker: object
    items: dict[Any, Any] = field(default_factory=dict)
    sequence: list[Any] = field(default_factory=list)


@dataclass(eq=False)
class Storage:
    dtype: str
    data: memoryview


@dataclass(eq=False)
class Tensor:
    dtype: str
    data: memoryview
    offset: int
    size: tuple[int, ...]
    stride: tuple[int, ...]
    bits: dict[Any, Any]


def is_count(value: object) -> bool:
    return type(value) is int and value >= 0  # a bool is no int [pickle.int]


def set_items(target: object, flat: list[Any]) -> None:
    items: Any = target.items if isinstance(target, Instance) else target
    need(isinstance(items, dict), "items set on something that is no mapping [pickle.stack]")
    need(len(flat) % 2 == 0, "a key without a value [pickle.mark]")
    for key, value in zip(flat[::2], flat[1::2]):
        need(not isinstance(key, (list, dict)), "unhashable key [pickle.containers]")
        # No path goes through a tuple key, and hashing a deep one would overflow the C stack.
        items[object() if isinstance(key, tuple) else key] = value


def make_mapping(maker: Global, args: tuple[Any, ...]) -> Instance:
    """A Counter, and Python 2's OrderedDict, have their items as argument [pickle.containers]."""
    result, source = Instance(maker), args[0] if args else []
    pairs = list(source.items()) if isinstance(source, dict) else source
    need(len(args) <= 1 and isinstance(pairs, list), "bad mapping [pickle.containers]")
    for pair in pairs:
        need(isinstance(pair, (list, tuple)) and len(pair) == 2, "bad pair [pickle.containers]")
        set_items(result, list(pair))
    return result


def tensor_dtype(storage: Storage, named: object) -> str:
    """The dtype of _rebuild_tensor_v3, whose storage is plain bytes [tensor.dtype]."""
    if not (isinstance(named, Global) and named.module == "torch" and named.name in WIDTHS):
        raise Refused("unknown dtype [tensor.dtype]")
    need(storage.dtype == "uint8", "a v3 tensor on a typed storage [tensor.dtype]")
    return named.name


def make_tensor(name: str, args: tuple[Any, ...]) -> Tensor:
    storage, offset, size, stride = args[:4]
    need(isinstance(storage, Storage), "a tensor without a storage [tensor.arguments]")
    need(is_count(offset), "bad offset [tensor.offset]")
    need(
        all(isinstance(part, (tuple, list)) and all(map(is_count, part)) for part in args[2:4])
        and len(size) == len(stride),
        "bad size or stride [tensor.strides]",
    )
    dtype = tensor_dtype(storage, args[6]) if name == "_rebuild_tensor_v3" else storage.dtype
    need(not dtype.startswith("q"), "a dense tensor of a quantised dtype [tensor.quantized]")
    # Python's ints cannot wrap round. A port needs checked arithmetic here.
    last = offset + sum((n - 1) * step for n, step in zip(size, stride))
    need(0 in size or last < len(storage.data) // WIDTHS[dtype], "past the end [tensor.bounds]")
    bits = args[-1] if len(args) > ARITY[name][0] else {}
    bits = {} if bits is None else bits
    need(isinstance(bits, dict), "bad bits [tensor.math-bits]")
    need("conj" not in bits or "complex" in dtype, "conj of a real tensor [tensor.math-bits]")
    return Tensor(
        dtype, storage.data, offset, tuple(size), tuple(stride), dict(bits)
    )  # [pickle.call-order]


def unwrap_parameter(inner: object) -> object:
    maker = inner.maker if isinstance(inner, Instance) else None
    other = isinstance(maker, Global) and maker.module == "torch._utils" and maker.name in NOT_DENSE
    need(isinstance(inner, Tensor) or other, "a Parameter of no tensor [tensor.parameter]")
    return inner


def check_attributes(state: object) -> None:
    for table in state if isinstance(state, tuple) else [state]:
        writes = isinstance(table, dict) and not {"data", "real", "imag"}.isdisjoint(table)
        need(not writes, "a state that sets the values [tensor.state]")


def call(maker: Any, args: Any, *, new: bool = False) -> object:
    """What REDUCE or NEWOBJ stands for. An unknown call stays opaque [pickle.reduce]."""
    need(isinstance(maker, (Global, Instance)) and type(args) is tuple, "bad call [pickle.reduce]")
    module, name = (maker.module, maker.name) if isinstance(maker, Global) else ("", "")
    if maker in MAPPINGS and not new:
        return make_mapping(maker, args)
    if module == "torch._utils" and name in ARITY:
        need(not new and len(args) in ARITY[name], f"bad call of {name} [tensor.arguments]")
        if name == "_rebuild_parameter_with_state":
            check_attributes(args[3])
        return unwrap_parameter(args[0]) if "parameter" in name else make_tensor(name, args)
    if module in ("torch._tensor", "torch.tensor") and name in (
        "_rebuild_from_type",
        "_rebuild_from_type_v2",
    ):
        need(not new and len(args) == 4, f"bad call of {name} [tensor.subclass]")
        made = call(args[0], args[2])
        if isinstance(made, Tensor):
            check_attributes(args[3])
        return made
    is_tensor_class = module in ("torch", "torch.cuda") and name.endswith("Tensor")
    need(not is_tensor_class, "a tensor of early 2017 [tensor.state]")
    need(
        not name.endswith(("_from_numpy", "_xla_tensor")), "a numpy array's tensor [tensor.device]"
    )
    if maker == Global("torch.nn.parameter", "Parameter"):
        need(args, "a Parameter of no tensor [tensor.parameter]")
        return unwrap_parameter(args[0])
    if maker == Global("torch._utils", "_rebuild_device_tensor_from_cpu_tensor"):
        need(len(args) == 4 and isinstance(args[0], Tensor), "bad call [tensor.arguments]")
        need(args[1] == Global("torch", args[0].dtype), "a change of dtype [tensor.dtype]")
        return args[0]
    if module == "torch.return_types" and args and isinstance(args[0], (list, tuple)):
        return Instance(maker, sequence=list(args[0]))
    return Instance(maker, sequence=list(args) if new else [])  # perhaps a named tuple


def storage_dtype(kind: object) -> str:
    if kind == Global("torch.storage", "UntypedStorage"):
        return "uint8"  # it counts as ByteStorage [storage.one-dtype]
    if isinstance(kind, Global) and kind.module in ("torch", "torch.cuda") and kind.name in CLASSES:
        return CLASSES[kind.name]
    raise Refused("unknown storage class [storage.class]")


# Opcodes that differ only in the layout of their argument [pickle.opcode].
CONSTANTS = {0x4E: None, 0x88: True, 0x89: False, 0x29: ()}  # NONE NEWTRUE NEWFALSE EMPTY_TUPLE
NUMBERS = {0x4B: "<B", 0x4D: "<H", 0x4A: "<i", 0x47: ">d"}  # BININT1 BININT2 BININT BINFLOAT
LONGS = {0x8A: "<B", 0x8B: "<i"}  # LONG1 LONG4
STRINGS = {0x8C: "<B", 0x58: "<I", 0x8D: "<Q", 0x55: "<B", 0x54: "<i"}  # *BINUNICODE* *BINSTRING
BYTES = {0x43: "<B", 0x42: "<I", 0x8E: "<Q", 0x96: "<Q"}  # *BINBYTES* BYTEARRAY8
PUTS = {0x71: "<B", 0x72: "<I"}  # BINPUT LONG_BINPUT
GETS = {0x68: "<B", 0x6A: "<I"}  # BINGET LONG_BINGET


class Machine:
    """The pickle machine. Its stack holds only what lies above the latest mark [pickle.stack]."""

    def __init__(self, archive: Archive) -> None:
        self.archive, self.code = archive, Cursor(archive.read("data.pkl"))
        self.stack: list[Any] = []
        self.below: list[list[Any]] = []
        self.memo: dict[int, Any] = {}
        self.records: dict[str, Storage] = {}
        self.makers: dict[int, Callable[[], object]] = {  # each result is pushed
            0x5D: list,  # EMPTY_LIST
            0x7D: dict,  # EMPTY_DICT
            0x85: lambda: tuple(self.pop(1)),  # TUPLE1
            0x86: lambda: tuple(self.pop(2)),  # TUPLE2
            0x87: lambda: tuple(self.pop(3)),  # TUPLE3
            0x74: lambda: tuple(self.pop_to_mark()),  # TUPLE
            0x63: lambda: Global(self.code.line(), self.code.line()),  # GLOBAL
            0x52: lambda: call(*self.pop(2)),  # REDUCE
            0x81: lambda: call(*self.pop(2), new=True),  # NEWOBJ
            0x51: lambda: self.storage(self.pop(1)[0]),  # BINPERSID
            0x93: self.stack_global,  # STACK_GLOBAL
        }
        self.actions: dict[int, Callable[[], object]] = {  # each result is dropped
            0x80: lambda: need(self.code.take(1)[0] <= 5, "too new [pickle.protocol]"),  # PROTO
            0x28: self.mark,  # MARK
            0x62: self.build,  # BUILD
            0x95: self.frame,  # FRAME
            0x31: self.pop_to_mark,  # POP_MARK
            0x30: lambda: self.pop(1) if self.stack else self.pop_to_mark(),  # POP
            0x61: lambda: self.append(self.pop(1)),  # APPEND
            0x65: lambda: self.append(self.pop_to_mark()),  # APPENDS
            0x73: lambda: self.fill(self.pop(2)),  # SETITEM
            0x75: lambda: self.fill(self.pop_to_mark()),  # SETITEMS
            0x94: lambda: self.memo.update({len(self.memo): self.top()}),  # MEMOIZE
        }

    def run(self) -> object:
        while (opcode := self.code.take(1)[0]) != 0x2E:  # STOP [pickle.stop]
            if opcode in self.actions:
                self.actions[opcode]()
            elif opcode in PUTS:
                self.memo[self.code.unpack(PUTS[opcode])[0]] = self.top()
            else:
                value = self.value(opcode)  # first, since popping a mark replaces self.stack
                self.stack.append(value)
        return self.top()

    def value(self, opcode: int) -> object:
        if opcode in CONSTANTS:
            return CONSTANTS[opcode]
        if opcode in NUMBERS:
            return self.code.unpack(NUMBERS[opcode])[0]
        if opcode in LONGS:
            return int.from_bytes(self.code.counted(LONGS[opcode]), "little", signed=True)
        if opcode in STRINGS:  # surrogates are allowed [pickle.str]
            return self.code.counted(STRINGS[opcode]).decode("utf-8", "surrogatepass")
        if opcode in BYTES:
            return self.code.counted(BYTES[opcode])
        if opcode in GETS:
            index = self.code.unpack(GETS[opcode])[0]
            need(index in self.memo, "a get without a put [pickle.memo]")
            return self.memo[index]
        need(opcode in self.makers, f"unsupported opcode {opcode:#04x} [pickle.opcode]")
        return self.makers[opcode]()

    def top(self) -> Any:
        need(self.stack, "the stack is empty [pickle.stack]")
        return self.stack[-1]

    def pop(self, count: int) -> list[Any]:
        need(len(self.stack) >= count, "too few objects [pickle.stack]")
        return [self.stack.pop() for _ in range(count)][::-1]

    def mark(self) -> None:
        self.below.append(self.stack)
        self.stack = []

    def pop_to_mark(self) -> list[Any]:
        need(self.below, "there is no mark [pickle.mark]")
        items, self.stack = self.stack, self.below.pop()
        return items

    def append(self, items: list[Any]) -> None:
        target = self.top()
        if isinstance(target, list):
            target.extend(items)
        else:  # an opaque object takes any items [pickle.reduce]
            need(
                isinstance(target, Instance) and target.maker not in MAPPINGS,
                "items appended to something that is no list [pickle.stack]",
            )
            if target.maker != Global("collections", "deque"):
                target.sequence.extend(items)

    def fill(self, flat: list[Any]) -> None:
        set_items(self.top(), flat)

    def build(self) -> None:
        self.pop(1)  # no path leads into a state; but that of a tensor might change its values
        need(isinstance(self.top(), Instance), "state for plain data or a tensor [pickle.build]")

    def frame(self) -> None:
        length = self.code.unpack("<Q")[0]
        need(self.code.position + length <= len(self.code.data), "long frame [pickle.frame]")

    def stack_global(self) -> Global:
        names = self.pop(2)
        need(all(isinstance(name, str) for name in names), "bad name [pickle.global]")
        return Global(*names)

    def storage(self, pid: Any) -> Storage:
        need(
            type(pid) is tuple
            and len(pid) == 5
            and pid[0] == "storage"
            and is_count(pid[4])
            and type(pid[2]) is str
            and type(pid[3]) is str,
            "bad id [storage.persistent-id]",
        )
        dtype, key = storage_dtype(pid[1]), pid[2]  # the location is ignored [storage.location]
        if key not in self.records:  # [storage.sharing]
            self.records[key] = Storage(dtype, self.archive.read("data/" + key))
        first = self.records[key]
        need(
            len(first.data) == pid[4] * WIDTHS[dtype],
            f"storage {key!r} has the wrong length [storage.size, storage.excess]",
        )
        need(first.dtype == dtype or not pid[4], f"{key!r} has two dtypes [storage.one-dtype]")
        return Storage(dtype, first.data)


def gather(tensor: Tensor) -> bytearray:
    """The elements in row-major order [tensor.strides], copied in runs where they are adjacent."""
    width, out = WIDTHS[tensor.dtype], bytearray()
    if 0 in tensor.size:  # its offset and strides mean nothing [tensor.bounds]
        return out
    need(
        math.prod(tensor.size) * width <= max(len(tensor.data), MAX_EXPANDED_BYTES),
        "a tensor expands beyond the limit of this reader",
    )
    axes = [(n, step * width) for n, step in zip(tensor.size, tensor.stride) if n > 1]
    run = width
    while axes and axes[-1][1] == run:
        run *= axes.pop()[0]
    count, step = axes.pop() if axes else (1, 0)
    for index in itertools.product(*(range(n) for n, _ in axes)):
        start = tensor.offset * width + sum(i * axis[1] for i, axis in zip(index, axes))
        if step == 0:
            out += bytes(tensor.data[start : start + run]) * count
        else:
            for position in range(start, start + count * step, step):
                out += tensor.data[position : position + run]
    return out


def flip_signs(data: bytearray, width: int) -> None:
    """Flips the top bit of every `width` bytes. Arithmetic could change the bits of a NaN."""
    data[width - 1 :: width] = bytes(byte ^ 0x80 for byte in data[width - 1 :: width])


def logical_values(tensor: Tensor, big_endian: bool) -> bytearray:
    data, width = gather(tensor), WIDTHS[tensor.dtype]
    part = width // 2 if "complex" in tensor.dtype else width
    typed = tensor.dtype in CLASSES.values()
    need(typed or width == 1 or not big_endian, "a big-endian v3 tensor [record.byteorder]")
    for i in range(part // 2 if big_endian else 0):  # each half on its own [record.byteorder]
        j = part - 1 - i
        data[i::part], data[j::part] = data[j::part], data[i::part]
    if "conj" in tensor.bits:  # [tensor.math-bits]; the imaginary part comes last
        flip_signs(data, width)
    if "neg" in tensor.bits and "int" in tensor.dtype:
        for i in range(0, len(data), width):
            negated = -int.from_bytes(data[i : i + width], "little") % 256**width
            data[i : i + width] = negated.to_bytes(width, "little")
    elif "neg" in tensor.bits:  # bool, bits and some small floats have no plain sign bit
        need(width > 1 and tensor.dtype != "bits16", "cannot negate this dtype [tensor.math-bits]")
        flip_signs(data, part)
    return data


def children(node: object) -> Iterable[tuple[object, object]]:
    """Where a path may go next (section 3). A bool is no integer key [pickle.int]."""
    items = (node.items or node.sequence) if isinstance(node, Instance) else node
    if isinstance(items, dict):
        return ((key, value) for key, value in items.items() if type(key) in (str, int))
    return enumerate(items) if isinstance(items, (list, tuple)) else ()


def walk(root: object, steps: int) -> Iterator[tuple[list[object], Tensor]]:
    """Every path to a dense tensor. There is no recursion, since the file chooses the depth."""
    # The open containers by identity, outermost first, each with the key that led to it.
    keys: dict[int, object] = {id(None): None}
    pending: list[Iterator[tuple[object, object]]] = [iter([(None, root)])]
    while pending:
        entry = next(pending[-1], None)
        if entry is None:
            pending.pop()
            keys.popitem()
            continue
        steps -= 1
        need(steps >= 0, "more paths than the limit of this reader")
        key, node = entry
        if isinstance(node, Tensor):
            yield [*keys.values(), key][2:], node  # the first two only lead to the root
        elif isinstance(node, (list, tuple, dict, Instance)) and id(node) not in keys:
            keys[id(node)] = key
            pending.append(iter(children(node)))


def check_records(archive: Archive) -> bool:
    """Checks the small records, and tells whether the storages are big-endian."""
    need(not archive.find("constants.pkl"), "a TorchScript archive [file.torchscript]")
    text = bytes(archive.read(".data/version" if archive.find(".data/version") else "version"))
    text = text.lstrip()
    digits = text[: len(text) - len(text.lstrip(b"0123456789"))]
    need(digits and 1 <= int(digits) <= 10, "unknown version [record.version]")
    order = bytes(archive.read("byteorder")) if archive.find("byteorder") else b"little"
    need(order in (b"little", b"big"), "unknown byte order [record.byteorder]")
    return order == b"big"


def read_rows(data: bytes) -> list[str]:
    archive = Archive(data)
    big_endian, machine = check_records(archive), Machine(archive)
    digests: dict[Tensor, str] = {}
    rows = []
    for path, tensor in walk(machine.run(), len(machine.code.data) + MAX_REVISITS):
        if tensor not in digests:
            digests[tensor] = hashlib.sha256(logical_values(tensor, big_endian)).hexdigest()
        rows.append(
            json.dumps(
                {
                    "path": path,
                    "dtype": tensor.dtype,
                    "shape": tensor.size,
                    "sha256": digests[tensor],
                }
            )
        )
    return rows


def main() -> int:
    try:
        need(len(sys.argv) == 2, "usage: example_reader.py FILE")
        with open(sys.argv[1], "rb") as file:
            rows = read_rows(file.read())
    except (
        Refused,
        OSError,
        ValueError,
        OverflowError,
        MemoryError,
        RecursionError,
        zlib.error,
    ) as error:  # ValueError includes text that is not UTF-8 [pickle.str]
        print(str(error) or type(error).__name__, file=sys.stderr)
        return 1
    for row in rows:  # only now, because a rejection reports no values (section 2)
        print(row)
    return 0


if __name__ == "__main__":
    sys.exit(main())
