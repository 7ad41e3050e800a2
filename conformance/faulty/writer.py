"""A writer of the flat input with one planted fault, to show that `validate --writer` catches it.

Without a fault it writes a file that default torch.load reads, though not with torch's bytes.
"""

from __future__ import annotations

import argparse
import json
import math
import struct
import zipfile
from pathlib import Path

# Each fault, and the highest level that it leaves the writer.
FAULTS = {
    "column-major-strides": "none",
    "strides-in-bytes": "none",
    "big-endian-data": "none",
    "count-in-bytes": "none",
    "short-storage": "none",
    "one-key-for-all": "none",
    "bfloat16-as-float16": "none",
    "rank-zero-as-vector": "none",
    "drops-last-tensor": "none",
    "adds-an-entry": "none",
    "latin1-names": "none",
    "class-for-its-name": "none",
    "no-top-folder": "none",
    "no-stop": "none",
    "short-binunicode": "value",
    "type-tag": "value",
    "deflates": "loads",
}

STORAGE_CLASSES = {
    "float16": "Half",
    "float32": "Float",
    "float64": "Double",
    "bfloat16": "BFloat16",
    "int8": "Char",
    "int16": "Short",
    "int32": "Int",
    "int64": "Long",
    "uint8": "Byte",
    "bool": "Bool",
}


def named(module: str, name: str) -> bytes:
    return f"c{module}\n{name}\n".encode()


def integer(value: int) -> bytes:
    return b"\x8a\x08" + struct.pack("<q", value)


def as_tuple(*items: bytes) -> bytes:
    return b"(" + b"".join(items) + b"t"


class Writer:
    def __init__(self, fault: str | None) -> None:
        self.fault = fault
        self.records: dict[str, bytes] = {}

    def text(self, value: str) -> bytes:
        if self.fault == "class-for-its-name" and value == "OrderedDict":
            return named("collections", value)  # As from a memo that is keyed by name.
        data = value.encode("latin-1" if self.fault == "latin1-names" else "utf-8", "replace")
        if self.fault == "short-binunicode" and len(data) < 256:
            return b"\x8c" + bytes([len(data)]) + data
        return b"X" + struct.pack("<I", len(data)) + data

    def storage(self, dtype: str, data: bytes, count: int, itemsize: int) -> bytes:
        key = "0" if self.fault == "one-key-for-all" else str(len(self.records))
        if self.fault == "big-endian-data":
            data = b"".join(data[at : at + itemsize][::-1] for at in range(0, len(data), itemsize))
        if self.fault == "bfloat16-as-float16" and dtype == "bfloat16":
            dtype = "float16"
        self.records[f"data/{key}"] = data[:-1] if self.fault == "short-storage" else data
        kind = named("torch", STORAGE_CLASSES[dtype] + "Storage")
        size = integer(len(data) if self.fault == "count-in-bytes" else count)
        return as_tuple(self.text("storage"), kind, self.text(key), self.text("cpu"), size) + b"Q"

    def tensor(self, row: dict) -> bytes:
        data, shape = bytes.fromhex(row["hex"]), row["shape"]
        count = math.prod(shape)
        itemsize = len(data) // count if count else 1
        if self.fault == "rank-zero-as-vector":
            shape = shape or [1]
        stride = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        if self.fault == "column-major-strides":
            stride = [math.prod(shape[:axis]) for axis in range(len(shape))]
        if self.fault == "strides-in-bytes":
            stride = [step * itemsize for step in stride]
        arguments = as_tuple(
            self.storage(row["dtype"], data, count, itemsize),
            integer(0),
            as_tuple(*map(integer, shape)),
            as_tuple(*map(integer, stride)),
            b"\x89",
            named("collections", "OrderedDict") + b")R",
        )
        return named("torch._utils", "_rebuild_tensor_v2") + arguments + b"R"

    def pickle(self, rows: list[dict]) -> bytes:
        if self.fault == "drops-last-tensor":
            rows = rows[:-1]
        items = b"".join(self.text(row["name"]) + self.tensor(row) for row in rows)
        if self.fault == "adds-an-entry":
            items += self.text("format") + self.text("pt")
        value = b"}(" + items + b"u"
        if self.fault == "type-tag":
            tagged = as_tuple(value, self.text("Dict[str, Tensor]"))
            value = named("torch.jit._pickle", "restore_type_tag") + tagged + b"R"
        return b"\x80\x02" + value + (b"" if self.fault == "no-stop" else b".")

    def write(self, rows: list[dict], out: str) -> None:
        pickle = self.pickle(rows)
        prefix = "" if self.fault == "no-top-folder" else "archive/"
        method = zipfile.ZIP_DEFLATED if self.fault == "deflates" else zipfile.ZIP_STORED
        with zipfile.ZipFile(out, "w", method) as archive:
            for name, data in {"data.pkl": pickle, **self.records, "version": b"3\n"}.items():
                archive.writestr(prefix + name, data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fault", choices=FAULTS)
    parser.add_argument("description", type=Path)
    parser.add_argument("out")
    arguments = parser.parse_args()
    rows = json.loads(arguments.description.read_bytes())["tensors"]
    for row in rows:
        if row["dtype"] not in STORAGE_CLASSES:
            raise SystemExit(f"cannot write {row['dtype']}")
    Writer(arguments.fault).write(rows, arguments.out)


if __name__ == "__main__":
    main()
