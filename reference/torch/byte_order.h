#pragma once

#include "reference/object/torch_values.h"

namespace ptspec {

// The bytes of a big-endian storage as little-endian ones. A complex number is two numbers.
BlobPtr swap_byte_order(BlobPtr data, DType dtype);
BlobPtr swap_byte_order(BlobPtr data, size_t width);

}  // namespace ptspec
