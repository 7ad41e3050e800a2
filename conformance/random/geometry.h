#pragma once

#include <cstdint>

#include "reference/object/graph.h"

// How a strided tensor lies in its storage. All counts are in elements.
namespace ptspec::random {

// From its first element to just past its last; 0 when it has none.
int64_t extent(const Dims& size, const Dims& stride);

int64_t capacity(const Graph& graph, Ref storage, DType dtype);

// False only when every element surely has a place of its own.
bool may_overlap(const Tensor& tensor);

// Its dimensions from the smallest stride to the largest.
std::vector<size_t> innermost_first(const Tensor& tensor);

}  // namespace ptspec::random
