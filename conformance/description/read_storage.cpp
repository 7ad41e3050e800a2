#include "conformance/description/read_storage.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "conformance/description/elements.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/torch/dtype.h"

namespace ptspec::description {
namespace {

// torch's other names for its dtypes.
constexpr auto kDTypeAliases = std::to_array<std::pair<std::string_view, DType>>({
    {"half", DType::Float16},
    {"float", DType::Float32},
    {"double", DType::Float64},
    {"short", DType::Int16},
    {"int", DType::Int32},
    {"long", DType::Int64},
    {"chalf", DType::Complex32},
    {"cfloat", DType::Complex64},
    {"cdouble", DType::Complex128},
});

BlobPtr zeros_for(const Json& object, std::optional<uint64_t>& zeros_left) {
  const auto size = object.find("size");
  if (!size) object.fail("a storage needs \"hex\", or \"dtype\" and \"values\"");
  if (size->integer() < 0) size->fail("a size cannot be negative");
  const auto bytes = static_cast<uint64_t>(size->integer());
  if (bytes == 0) return zero_blob(0);
  if (!zeros_left) object.fail("this storage has no data; 'ptspec dump --data' includes it");
  if (bytes > *zeros_left) {
    size->blame([] {
      throw kInflationLimit.passed("the storages without data are past the limit on their size");
    });
  }
  *zeros_left -= bytes;
  return zero_blob(bytes);
}

BlobPtr storage_data(const Json& object, std::optional<uint64_t>& zeros_left) {
  const auto hex = object.find("hex");
  const auto values = object.find("values");
  if (hex && values) object.fail("give \"hex\" or \"values\", not both");
  if (values) return memory_blob(read_elements(*values, read_dtype_name(object.at("dtype"))).bytes);
  if (const auto dtype = object.find("dtype")) dtype->fail("\"dtype\" goes with \"values\"");
  return hex ? hex->hex() : zeros_for(object, zeros_left);
}

}  // namespace

std::string read_torch_name(const Json& name) {
  const std::string text = name.string();
  return text.starts_with("torch.") ? text.substr(6) : text;
}

DType read_dtype_name(const Json& name) {
  const std::string text = read_torch_name(name);
  if (const auto dtype = dtype_named(text)) return *dtype;
  for (const auto& [alias, dtype] : kDTypeAliases) {
    if (alias == text) return dtype;
  }
  name.fail(fmt::format("{} is not a dtype; use torch's name, such as float32, bfloat16 or int64",
                        repr(text)));
}

Storage storage_with(BlobPtr data, const Json& object) {
  Storage storage{.data = std::move(data)};
  if (const auto location = object.find("location")) storage.location = location->python_text();
  if (const auto interned = object.find("location_interned")) {
    storage.location_interned = interned->boolean();
  }
  if (const auto key = object.find("key")) storage.key = key->python_text();
  return storage;
}

Storage read_storage(const Json& object, std::optional<uint64_t>& zeros_left) {
  object.allow_only("size hex dtype values location location_interned key");
  BlobPtr data = storage_data(object, zeros_left);
  const auto size = object.find("size");
  if (size && std::cmp_not_equal(size->integer(), data->size())) {
    size->fail(fmt::format("the data has {} bytes, not {}", data->size(), size->integer()));
  }
  return storage_with(std::move(data), object);
}

}  // namespace ptspec::description
