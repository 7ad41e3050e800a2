#pragma once

#include <optional>
#include <set>
#include <vector>

#include "reference/object/graph.h"
#include "reference/pickle/history.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"

namespace ptspec::pickle {

// An object whose arguments lead back to it is reduced more than once, and every copy but the first
// to be finished is dropped. Pickler::save_reduce writes those again by itself. To do so it must
// know what each reduction makes anew, and only a dropped copy can tell.
class SecondCopies {
 public:
  SecondCopies(Graph& graph, const History& history) : graph_(graph), history_(history) {}

  // True if the dropped value is such a copy. Then this sets the object's `fresh_args`.
  bool take(const History::Drop& drop);

  // Set if a save of some such object would give it other values.
  const std::optional<Finding>& omission() const { return omission_; }

 private:
  void note_fresh_args(const Object& copy, Ref first);
  void require_unfilled_parts_fresh(const std::vector<Ref>& made_anew, const History::Drop& drop);
  bool leads_to(Ref from, Ref to);

  Graph& graph_;
  const History& history_;
  std::set<Ref> known_;
  std::optional<Finding> omission_;
  Budget budget_;
};

}  // namespace ptspec::pickle
