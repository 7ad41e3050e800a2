#pragma once

#include <span>
#include <vector>

#include "reference/object/graph.h"

namespace ptspec {

// libtorch wraps its dicts and lists in calls that give back their first argument. This gives what
// such a call wraps, and any other object as it is.
Ref untagged(const Graph& graph, Ref ref);

// The items of a list or a tuple, or of an instance of a subclass such as a namedtuple. Empty for
// anything else. Its counterpart for mappings is mapping_entries() in tensors.h.
std::span<const Ref> sequence_items(const Graph& graph, Ref ref);

// True if the object's arguments are what those two give as its entries or items.
bool filled_from_arguments(const Graph& graph, const Object& object);

// The steps that mapping_entries() takes. Keys that are long or repeated, and arguments that are
// shared, make them more than the entries or the bytes in the file.
uint64_t mapping_cost(const Graph& graph, Ref ref);

}  // namespace ptspec
