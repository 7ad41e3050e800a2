#pragma once

#include <string>
#include <string_view>

#include "reference/object/torch_values.h"

// Values as Python source. The result is always printable ASCII on one line.
namespace ptspec::shrink {

std::string str_literal(std::string_view text);
std::string bytes_literal(std::string_view data);
std::string float_literal(double value);              // Exact; a NaN needs `import struct`.
std::string big_int_literal(std::string_view bytes);  // Little-endian two's complement.
std::string tuple_literal(const Dims& dims);

}  // namespace ptspec::shrink
