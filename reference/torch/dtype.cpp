#include "reference/torch/dtype.h"

#include <algorithm>

#include "reference/torch/release.h"

namespace ptspec {
namespace {

// A namespace of its own, since some of these names are also types.
namespace dtype_table {

using enum DType;
using enum Number;
using enum Route;

// In the order of the enum.
// clang-format off
constexpr DTypeInfo kDTypes[] = {
    {Float16,        "float16",          2,  Floating, V2,        "HalfStorage",          kOldestTorch},
    {Float32,        "float32",          4,  Floating, V2,        "FloatStorage",         kOldestTorch},
    {Float64,        "float64",          8,  Floating, V2,        "DoubleStorage",        kOldestTorch},
    {BFloat16,       "bfloat16",         2,  Floating, V2,        "BFloat16Storage",      {1, 2}},
    {Int8,           "int8",             1,  Signed,   V2,        "CharStorage",          kOldestTorch},
    {Int16,          "int16",            2,  Signed,   V2,        "ShortStorage",         kOldestTorch},
    {Int32,          "int32",            4,  Signed,   V2,        "IntStorage",           kOldestTorch},
    {Int64,          "int64",            8,  Signed,   V2,        "LongStorage",          kOldestTorch},
    {UInt8,          "uint8",            1,  Unsigned, V2,        "ByteStorage",          kOldestTorch},
    {DType::Bool,    "bool",             1,  Boolean,  V2,        "BoolStorage",          {1, 1}},
    {Complex64,      "complex64",        8,  Complex,  V2,        "ComplexFloatStorage",  {1, 6}},
    {Complex128,     "complex128",       16, Complex,  V2,        "ComplexDoubleStorage", {1, 6}},
    {QInt8,          "qint8",            1,  Signed,   Quantized, "QInt8Storage",         {1, 2}},
    {QUInt8,         "quint8",           1,  Unsigned, Quantized, "QUInt8Storage",        {1, 2}},
    {QInt32,         "qint32",           4,  Signed,   Quantized, "QInt32Storage",        {1, 2}},
    {QUInt4x2,       "quint4x2",         1,  Opaque,   Quantized, "QUInt4x2Storage",      {1, 8}, 2},
    {QUInt2x4,       "quint2x4",         1,  Opaque,   Quantized, "QUInt2x4Storage",      {1, 11}, 4},
    {Complex32,      "complex32",        4,  Complex,  V3,        "",                     {2, 4}},
    {Bits8,          "bits8",            1,  Opaque,   V3,        "",                     {2, 4}},
    {Bits16,         "bits16",           2,  Opaque,   V3,        "",                     {2, 4}},
    {Bits1x8,        "bits1x8",          1,  Opaque,   V3,        "",                     {2, 4}},
    {Bits2x4,        "bits2x4",          1,  Opaque,   V3,        "",                     {2, 4}},
    {Bits4x2,        "bits4x2",          1,  Opaque,   V3,        "",                     {2, 4}},
    {Float8E4M3FN,   "float8_e4m3fn",    1,  Floating, V3,        "",                     {2, 4}},
    {Float8E4M3FNUZ, "float8_e4m3fnuz",  1,  Floating, V3,        "",                     {2, 4}},
    {Float8E5M2,     "float8_e5m2",      1,  Floating, V3,        "",                     {2, 4}},
    {Float8E5M2FNUZ, "float8_e5m2fnuz",  1,  Floating, V3,        "",                     {2, 4}},
    {UInt16,         "uint16",           2,  Unsigned, V3,        "",                     {2, 6}},
    {UInt32,         "uint32",           4,  Unsigned, V3,        "",                     {2, 6}},
    {UInt64,         "uint64",           8,  Unsigned, V3,        "",                     {2, 6}},
    {Float8E8M0FNU,  "float8_e8m0fnu",   1,  Floating, V3,        "",                     {2, 7}},
    {Float4E2M1FNx2, "float4_e2m1fn_x2", 1,  Floating, V3,        "",                     {2, 8}},
    {BComplex32,     "bcomplex32",       4,  Complex,  V3,        "",                     {2, 14}},
    {Int1,  "int1",  1, Signed,   Refused}, {Int2,  "int2",  1, Signed,   Refused},
    {Int3,  "int3",  1, Signed,   Refused}, {Int4,  "int4",  1, Signed,   Refused},
    {Int5,  "int5",  1, Signed,   Refused}, {Int6,  "int6",  1, Signed,   Refused},
    {Int7,  "int7",  1, Signed,   Refused}, {UInt1, "uint1", 1, Unsigned, Refused},
    {UInt2, "uint2", 1, Unsigned, Refused}, {UInt3, "uint3", 1, Unsigned, Refused},
    {UInt4, "uint4", 1, Unsigned, Refused}, {UInt5, "uint5", 1, Unsigned, Refused},
    {UInt6, "uint6", 1, Unsigned, Refused}, {UInt7, "uint7", 1, Unsigned, Refused},
};
// clang-format on

}  // namespace dtype_table

using dtype_table::kDTypes;

std::optional<DType> find_dtype(std::string_view DTypeInfo::* column, std::string_view value) {
  const auto* row = std::ranges::find(kDTypes, value, column);
  if (value.empty() || row == std::end(kDTypes)) return std::nullopt;
  return row->dtype;
}

}  // namespace

std::span<const DTypeInfo> dtypes() { return kDTypes; }
const DTypeInfo& info(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }
std::string_view to_string(DType dtype) { return info(dtype).name; }

std::optional<DType> dtype_named(std::string_view name) {
  return find_dtype(&DTypeInfo::name, name);
}

std::optional<DType> dtype_of_storage_class(std::string_view storage_class) {
  return find_dtype(&DTypeInfo::storage_class, storage_class);
}

Ref dtype_global(Graph& graph, DType dtype) { return graph.global("torch", info(dtype).name); }

std::optional<DType> as_dtype(const Graph& graph, Ref ref) {
  const auto* global = graph.get_if<Global>(ref);
  if (global == nullptr || global->module != "torch") return std::nullopt;
  return dtype_named(global->name);
}

}  // namespace ptspec
