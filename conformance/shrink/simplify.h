#pragma once

#include <functional>
#include <vector>

#include "reference/torch/checkpoint.h"

// The steps by which a generated checkpoint shrinks. Each keeps it something that torch can build.
namespace ptspec::shrink {

// Applies to a copy of the checkpoint that it was made for.
using Simplification = std::function<void(Checkpoint&)>;

// The boldest first. Every chain of them ends.
std::vector<Simplification> simplifications(const Checkpoint& checkpoint);

// Those for one Tensor node, which stand in a file of their own.
void add_tensor_simplifications(const Graph& graph, Ref ref, std::vector<Simplification>& steps);

}  // namespace ptspec::shrink
