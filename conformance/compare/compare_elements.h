#pragma once

#include <optional>
#include <string>

#include "reference/object/graph.h"

namespace ptspec {

// "element [1, 0]: 3 against 4", for two tensors of one dtype and shape; nothing if their logical
// values are the same. Holds neither in memory.
std::optional<std::string> compare_elements(const Graph& graph_a, const Tensor& a,
                                            const Graph& graph_b, const Tensor& b);

}  // namespace ptspec
