#pragma once

#include <set>

#include "reference/object/graph.h"

namespace ptspec::pickle {

// Throws for a list, a dict, a set or a bytearray.
void require_hashable(const Graph& graph, Ref key);

// For every key and every item of a set. Only once calls are lifted does it show that one is a set.
void require_hashable_keys(const Graph& graph);

// require_hashable() that also looks inside tuples.
class HashCheck {
 public:
  explicit HashCheck(const Graph& graph) : graph_(graph) {}

  void require(Ref key);

 private:
  const Graph& graph_;
  std::set<Ref> seen_;  // Many keys may share one large tuple.
};

}  // namespace ptspec::pickle
