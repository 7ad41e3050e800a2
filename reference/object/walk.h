#pragma once

#include <string>
#include <vector>

#include "reference/object/graph.h"

namespace ptspec {

// The objects that `ref` holds, in the order in which a save meets them. Its effects count.
std::vector<Ref> children(const Graph& graph, Ref ref);

// Each object that `root` leads to, once, in the order of a save. Throws past limits::kNesting.
std::vector<Ref> reachable(const Graph& graph, Ref root);

// The most levels of objects inside objects that a save meets.
size_t nesting_of(const Graph& graph, Ref root);

// One line for a message: "'weight'", "dict of 3", "float32 tensor (2, 3)".
std::string summary(const Graph& graph, Ref ref);

// The step from a dict to the value under `key`: "['weight']".
std::string subscript(const Graph& graph, Ref key);

// A short way from `root` to `target`, as in "['model'][0].state". Empty if there is none.
std::string path_to(const Graph& graph, Ref root, Ref target);

}  // namespace ptspec
