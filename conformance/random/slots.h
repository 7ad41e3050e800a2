#pragma once

#include <cstddef>
#include <vector>

#include "reference/object/graph.h"

// The places in a generated graph where any value may stand. A key is no such place, and nor is a
// part of a tensor or an argument of a class that gives it a meaning.
namespace ptspec::random {

// The List, Tuple, Dict and Object nodes whose items or entries hold the contents of `value`:
// itself, its attributes, its arguments.
std::vector<Ref> holders_of(const Graph& graph, Ref value);

std::vector<Ref> held_by(const Graph& graph, Ref holder);
std::vector<Ref> contents_of(const Graph& graph, Ref value);  // What all its holders hold.

// The entries of a Dict or an Object; null for a holder of items.
const std::vector<Entry>* entries_of(const Graph& graph, Ref holder);

void set_slot(Graph& graph, Ref holder, size_t index, Ref value);
void set_key(Graph& graph, Ref holder, size_t index, Ref key);

struct Reachable {
  std::vector<Ref> values;  // Each once, outer before inner, from the root on.
  std::vector<Ref> shared;  // Those that stand in a second place, once for each further place.
  bool has_cycle = false;
};

Reachable reachable_from(const Graph& graph, Ref root);

}  // namespace ptspec::random
