#pragma once

#include <string>

#include "conformance/description/json.h"
#include "reference/object/torch_values.h"

namespace ptspec::description {

struct Elements {
  std::string bytes;  // Row-major and little-endian.
  Dims shape;         // As the arrays nest.
};

// Turns typed `values` into what torch.tensor(values, dtype=dtype) stores.
Elements read_elements(const Json& values, DType dtype);

}  // namespace ptspec::description
