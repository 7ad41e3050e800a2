#include "reference/pickle/effects.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "reference/object/walk.h"
#include "reference/pickle/second_copy.h"

namespace ptspec::pickle {
namespace {

Finding unkept(const Graph& graph, Ref value, Place place = {}) {
  return {"pickle.effects",
          "the pickle makes a " + summary(graph, value) +
              " and drops it, at a place where a save cannot do so again",
          std::move(place), kEffectAdvice};
}

// dill gives a function its globals last: it fetches their dict, sets the items, and pops it.
size_t late_items(const Graph& graph, const History& history, Ref ref) {
  const History::Change* change = history.last_change(ref);
  return change != nullptr && change->popped && graph.kind(ref) == Kind::Dict ? change->late_items
                                                                              : 0;
}

class EffectKeeper {
 public:
  EffectKeeper(Graph& graph, Ref root, const History& history) : graph_(graph), history_(history) {
    mark_kept(root);
    for (const History::Call& call : history.calls()) {
      is_arguments_[graph.get<Object>(call.object).args.id] = true;
    }
  }

  std::optional<Finding> keep(const History::Gap& gap) {
    std::vector<Effect> effects;
    for (const History::Drop& drop : gap.drops) {
      if (const auto effect = effect_of(drop)) effects.push_back(*effect);
    }
    if (effects.empty()) return std::nullopt;

    const uint64_t offset = gap.drops.front().offset;
    const History::Change* change = history_.last_change(gap.below);
    const bool after = can_carry(gap.below) && (change == nullptr || change->offset < offset);
    if (!after && !can_carry(gap.above)) return unkept(graph_, effects.front().value, {offset});
    Effects& all = graph_.edit_effects(after ? gap.below : gap.above);
    std::vector<Effect>& side = after ? all.after : all.before;
    side.insert(side.end(), effects.begin(), effects.end());
    return std::nullopt;
  }

  const std::optional<Finding>& unkept_cycle() const { return copies_.omission(); }

 private:
  std::optional<Effect> effect_of(const History::Drop& drop) {
    const size_t late = late_items(graph_, history_, drop.value);
    if (late > 0 && history_.last_change(drop.value)->offset < drop.offset &&
        refilled_.insert(drop.value).second) {
      mark_kept(drop.value);
      return Effect{drop.value, late};
    }
    if (copies_.take(drop) || !mark_kept(drop.value)) return std::nullopt;
    return Effect{.value = drop.value, .memoized = history_.is_shared(drop.value)};
  }

  // True if `value` leads to more than plain data that nothing kept so far leads to.
  bool mark_kept(Ref value) {
    bool acts = false;
    for (std::vector<Ref> pending = {value}; !pending.empty();) {
      const Ref ref = pending.back();
      pending.pop_back();
      if (kept_[ref.id]) continue;
      kept_[ref.id] = true;
      acts |= graph_.kind(ref) == Kind::Global || graph_.kind(ref) == Kind::Object;
      for (const Ref child : children(graph_, ref)) pending.push_back(child);
    }
    return acts;
  }

  // The pickler must come to this very object, and first at this very place.
  bool can_carry(Ref ref) const {
    if (!ref) return false;
    const Kind kind = graph_.kind(ref);
    return kind > Kind::Bool && kind != Kind::Global && kind != Kind::Storage &&
           kind != Kind::TypedStorage && !is_arguments_[ref.id];
  }

  Graph& graph_;
  const History& history_;
  std::vector<bool> kept_ = std::vector<bool>(graph_.size());
  std::vector<bool> is_arguments_ = std::vector<bool>(graph_.size());
  std::set<Ref> refilled_;
  SecondCopies copies_{graph_, history_};
};

}  // namespace

std::optional<Finding> keep_effects(Graph& graph, Ref root, const History& history) {
  if (history.gaps().empty()) return std::nullopt;
  EffectKeeper keeper(graph, root, history);
  std::optional<Finding> first;
  for (const History::Gap& gap : history.gaps()) {
    std::optional<Finding> omission = keeper.keep(gap);
    if (!first) first = std::move(omission);
  }
  return first ? first : keeper.unkept_cycle();
}

std::optional<Finding> stranded_effect(const Graph& graph, Ref root) {
  const std::vector<Ref> carriers = graph.objects_with_effects();
  if (carriers.empty()) return std::nullopt;
  std::vector<Ref> reached = reachable(graph, root);
  std::ranges::sort(reached);
  for (const Ref carrier : carriers) {
    if (std::ranges::binary_search(reached, carrier)) continue;
    const Effects& effects = *graph.effects(carrier);
    return unkept(graph, (effects.after.empty() ? effects.before : effects.after).front().value);
  }
  return std::nullopt;
}

void require_calls_in_order(const Graph& graph, const History& history) {
  if (!history.has_late_changes()) return;
  // The first call to take a tuple is the one that a change is most likely to follow.
  std::vector<bool> seen(graph.size());
  for (const History::Call& call : history.calls()) {
    const auto& object = graph.get<Object>(call.object);
    for (std::vector<Ref> pending = {object.args, object.kwargs}; !pending.empty();) {
      const Ref ref = pending.back();
      pending.pop_back();
      if (!ref || seen[ref.id]) continue;
      seen[ref.id] = true;
      if (const auto* tuple = graph.get_if<Tuple>(ref)) {
        pending.insert(pending.end(), tuple->items.begin(), tuple->items.end());
      } else if (graph.kind(ref) != Kind::Object && history.changed_after(ref, call.offset) &&
                 history.last_change(ref)->fetched && late_items(graph, history, ref) == 0) {
        Error error = changed_argument_error(graph, ref);
        error.set_place({call.offset});
        throw error;
      }
    }
  }
}

Error changed_argument_error(const Graph& graph, Ref argument) {
  return Error::invalid("pickle.call-order",
                        "this call takes a " + summary(graph, argument) +
                            " that a later opcode changes; no pickler writes that");
}

}  // namespace ptspec::pickle
