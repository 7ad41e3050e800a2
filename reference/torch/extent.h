#pragma once

#include <cstdint>

#include "reference/object/torch_values.h"

// Sizes come from files, so their arithmetic stops at UINT64_MAX instead of wrapping.
namespace ptspec {

constexpr uint64_t saturating_sum(uint64_t a, uint64_t b) {
  return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

constexpr uint64_t saturating_product(uint64_t a, uint64_t b) {
  return b != 0 && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

// The elements of the storage from the tensor's first to its last; 0 for an empty tensor.
inline uint64_t extent(const Tensor& tensor) {
  uint64_t span = 1;
  for (size_t i = 0; i < tensor.size.size(); ++i) {
    if (tensor.size[i] == 0) return 0;
    span = saturating_sum(span, saturating_product(tensor.size[i] - 1, tensor.stride[i]));
  }
  return span;
}

}  // namespace ptspec
