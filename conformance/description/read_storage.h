#pragma once

#include <cstdint>
#include <optional>

#include "conformance/description/json.h"
#include "reference/object/torch_values.h"

namespace ptspec::description {

DType read_dtype_name(const Json& name);

// A name with or without "torch." before it.
std::string read_torch_name(const Json& name);

// An entry of "storages". One that gives only its size is an error, unless there is a budget of
// `zeros_left` to take it from.
Storage read_storage(const Json& object, std::optional<uint64_t>& zeros_left);

// The storage that `object` gives with `data`, under the tag and the key that it names.
Storage storage_with(BlobPtr data, const Json& object);

}  // namespace ptspec::description
