#pragma once

#include <set>

#include "reference/object/graph.h"

namespace ptspec::pickle {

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
