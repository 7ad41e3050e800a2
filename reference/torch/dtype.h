#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "reference/object/graph.h"
#include "reference/support/version.h"

namespace ptspec {

// How torch.save writes a tensor of a dtype.
enum class Route : uint8_t {
  V2,         // _rebuild_tensor_v2, on a typed storage.
  V3,         // _rebuild_tensor_v3, on an untyped storage.
  Quantized,  // _rebuild_qtensor, on a typed storage.
  Refused,
};

enum class Number : uint8_t { Floating, Complex, Signed, Unsigned, Boolean, Opaque };

struct DTypeInfo {
  DType dtype;
  std::string_view name;  // Without "torch."
  uint8_t itemsize;
  Number number;
  Route route;
  std::string_view storage_class;  // "FloatStorage"; empty unless the storage is typed.
  Version since;                   // The first release that saves it.
  uint8_t packing = 1;             // Quantised elements in one stored byte.
};

std::span<const DTypeInfo> dtypes();
const DTypeInfo& info(DType dtype);
// A tensor of such a dtype has a quantiser, unless it got the dtype from view().
inline bool is_quantized(DType dtype) { return info(dtype).route == Route::Quantized; }
std::optional<DType> dtype_named(std::string_view name);
std::optional<DType> dtype_of_storage_class(std::string_view storage_class);

// A dtype as a value: the global torch.float32.
Ref dtype_global(Graph& graph, DType dtype);
std::optional<DType> as_dtype(const Graph& graph, Ref ref);

}  // namespace ptspec
