#pragma once

#include <set>

#include "reference/object/graph.h"
#include "reference/pickle/history.h"

namespace ptspec {

// contents.h says what an OrderedDict and its like hold, for the calls that picklers write. This
// throws for another call of those classes, to which Python would give other contents.
class ContainerCalls {
 public:
  ContainerCalls(const Graph& graph, const pickle::History& history)
      : graph_(graph), history_(history) {}

  void check(const pickle::History::Call& call);  // In the order of the pickle.

 private:
  bool is_pairs(Ref ref, uint64_t now);
  void require_unchanged(Ref ref, uint64_t now) const;

  const Graph& graph_;
  const pickle::History& history_;
  std::set<Ref> lists_of_pairs_;  // Many calls may share one long list.
};

}  // namespace ptspec
