#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "reference/object/torch_values.h"

// The little-endian elements of a tensor, for people to read.
namespace ptspec {

uint32_t float16_as_float32(uint16_t half);  // Bits to bits, exactly.

std::string show_element(DType dtype, std::string_view bytes);
std::string show_shape(const Dims& shape);  // "[2, 3]"

std::string show_index(uint64_t flat, const Dims& shape);  // Of a row-major element: "[1, 0]"

struct ElementDifference {
  std::string index;  // "[1, 0]"
  std::string a;
  std::string b;
};

// `a` and `b` differ, have one length, and start at row-major element `first` of their tensors.
ElementDifference first_element_difference(DType dtype, const Dims& shape, std::string_view a,
                                           std::string_view b, uint64_t first = 0);

}  // namespace ptspec
