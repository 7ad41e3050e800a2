#pragma once

#include <optional>
#include <string>

#include "reference/torch/value_reader.h"

namespace ptspec {

// Each takes two tensors of one shape, holds neither in memory, and gives nothing if their elements
// are the same.

// "element [1, 0]: 3 against 4", for tensors of one dtype.
std::optional<std::string> first_difference(ValueReader& a, ValueReader& b, const Tensor& tensor);

// That, how many elements differ, and the largest difference. Elements of one dtype are compared by
// their bits, and those of two by value.
std::optional<std::string> all_differences(ValueReader& a, ValueReader& b, const Tensor& tensor_a,
                                           const Tensor& tensor_b);

}  // namespace ptspec
