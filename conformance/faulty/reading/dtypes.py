"""Storage classes and dtypes."""

from __future__ import annotations

from typing import Any

from conformance.faulty.reading.faults import fault, need
from conformance.faulty.reading.values import Global

_NAMES_BY_SIZE = {
    1: "int8 uint8 bool qint8 quint8 quint4x2 quint2x4 bits8 bits1x8 bits2x4 bits4x2 "
    "float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu float4_e2m1fn_x2",
    2: "float16 bfloat16 int16 uint16 bits16",
    4: "float32 int32 uint32 qint32 complex32 bcomplex32",
    8: "float64 int64 uint64 complex64",
    16: "complex128",
}
SIZES = {name: size for size, names in _NAMES_BY_SIZE.items() for name in names.split()}
FLOATS = ("float16", "bfloat16", "float32", "float64")

_CLASSES = {
    "HalfStorage": "float16",
    "BFloat16Storage": "bfloat16",
    "FloatStorage": "float32",
    "DoubleStorage": "float64",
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
    "UntypedStorage": "uint8",
}
_CONFUSIONS = {
    "bfloat16": ("bfloat16-as-float16", "float16"),
    "int8": ("int8-as-uint8", "uint8"),
    "bool": ("bool-as-uint8", "uint8"),
    "int64": ("long-is-32-bits", "int32"),
    "complex64": ("complex-as-float", "float32"),
    "float8_e4m3fnuz": ("dtype-by-prefix", "float8_e4m3fn"),
    "float8_e5m2fnuz": ("dtype-by-prefix", "float8_e5m2"),
}


def _perhaps_confused(dtype: str) -> str:
    mistake, other = _CONFUSIONS.get(dtype, ("", dtype))
    return other if fault(mistake) else dtype


def of_class(kind: Any) -> str:
    need(isinstance(kind, Global), "a storage class is no global")
    need(kind.name in _CLASSES or fault("unknown-class-is-float"), f"unknown class {kind.name}")
    return _perhaps_confused(_CLASSES.get(kind.name, "float32"))


def of_global(dtype: Any) -> str:
    need(isinstance(dtype, Global) and dtype.name in SIZES, "unknown dtype")
    return _perhaps_confused(dtype.name)
