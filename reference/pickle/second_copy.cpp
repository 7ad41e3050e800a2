#include "reference/pickle/second_copy.h"

#include <algorithm>

#include "reference/object/walk.h"
#include "reference/pickle/alike.h"
#include "reference/pickle/reduction.h"

namespace ptspec::pickle {
namespace {

// Such an object is in the memo before its contents are written.
bool is_filled_after_its_put(const Graph& graph, Ref ref) {
  const auto* object = graph.get_if<Object>(ref);
  if (object == nullptr) return can_be_fresh(graph.kind(ref));
  return object->state || !object->listitems.empty() || !object->dictitems.empty();
}

}  // namespace

bool SecondCopies::take(const History::Drop& drop) {
  const auto* copy = graph_.get_if<Object>(drop.value);
  const auto* first = graph_.get_if<Object>(drop.replacement);
  if (copy == nullptr || first == nullptr || history_.last_change_in_cycle() == 0) return false;
  std::vector<Ref> made_anew;
  const auto same = [&](Ref a, Ref b) {
    const auto spend = [this](uint64_t steps) { budget_.spend(steps); };
    return a && b ? alike(graph_, a, b, spend, &made_anew) : a == b;
  };
  if (copy->state || !same(copy->callable, first->callable) || !same(copy->args, first->args) ||
      !same(copy->kwargs, first->kwargs)) {
    return false;
  }
  if (known_.insert(drop.replacement).second) {
    note_fresh_args(*copy, drop.replacement);
    require_unfilled_parts_fresh(made_anew, drop);
  }
  return true;
}

void SecondCopies::note_fresh_args(const Object& copy, Ref first) {
  auto& object = graph_.edit<Object>(first);
  const std::vector<Ref> dropped = counted_args(graph_, copy);
  const std::vector<Ref> kept = counted_args(graph_, object);
  for (size_t i = 0; i < kept.size(); ++i) {
    if (kept[i] != dropped[i] && can_be_fresh(graph_.kind(kept[i]))) object.fresh_args |= 1U << i;
  }
}

// Any other part would be fetched by the inner call. That changes only bytes, unless the part is on
// the cycle, and so is still empty then.
void SecondCopies::require_unfilled_parts_fresh(const std::vector<Ref>& made_anew,
                                                const History::Drop& drop) {
  const std::vector<Ref> fresh = fresh_parts(graph_, graph_.get<Object>(drop.replacement));
  const auto would_be_unfilled = [&](Ref part) {
    return is_filled_after_its_put(graph_, part) && std::ranges::count(fresh, part) == 0 &&
           leads_to(part, drop.replacement);
  };
  if (omission_ || std::ranges::none_of(made_anew, would_be_unfilled)) return;
  omission_ = {"pickle.reduce",
               "a " + summary(graph_, drop.replacement) +
                   " is in a cycle through something that it makes anew inside an argument, "
                   "which a save cannot do again",
               {drop.offset},
               "if you trust the file, load it with torch and save it again"};
}

bool SecondCopies::leads_to(Ref from, Ref to) {
  std::set<Ref> seen;
  for (std::vector<Ref> pending = {from}; !pending.empty();) {
    const Ref ref = pending.back();
    pending.pop_back();
    if (ref == to) return true;
    if (!seen.insert(ref).second) continue;
    const std::vector<Ref> next = children(graph_, ref);
    budget_.spend(4 + next.size());
    pending.insert(pending.end(), next.begin(), next.end());
  }
  return false;
}

}  // namespace ptspec::pickle
