#pragma once

#include <set>

#include "reference/torch/checkpoint.h"

namespace ptspec::shrink {

// Gives each tensor, storage and numpy array a few neutral elements. Each keeps its dtype, its rank
// and its kind of layout: the order of its strides, its gaps and overlaps, whether it starts at 0,
// and what it shares its storage with. Those in `spared` stay as they are.
void miniaturise(Checkpoint& checkpoint, const std::set<Ref>& spared = {});

// Whether it is a sparse, nested or quantised tensor, whose parts must fit each other.
bool has_parts(const Graph& graph, Ref ref);

// For one of those: a tiny one of the same form and dtypes takes its place.
void miniaturise_parts(Graph& graph, Ref ref);

}  // namespace ptspec::shrink
