// Values that are made only to be popped. pickle.py writes none; dill writes them through its
// methods, to finish a class or a function once that exists.

#include "reference/pickle/pickler.h"
#include "reference/support/error.h"

namespace ptspec::pickle {

void Pickler::find_effects(Ref root) {
  if (graph_.objects_with_effects().empty()) return;
  for (const Ref obj : reachable(graph_, root)) {
    const Effects* effects = graph_.effects(obj);
    if (effects == nullptr) continue;
    effects_due_.insert(obj);
    for (const auto* side : {&effects->before, &effects->after}) {
      for (const Effect& effect : *side) {
        if (effect.late_items == 0) continue;
        const auto* dict = graph_.get_if<Dict>(effect.value);
        if (dict == nullptr || effect.late_items > dict->entries.size() ||
            !late_items_.emplace(effect.value, effect.late_items).second) {
          throw Error::unsaveable("pickle.effects", "late items are the last of a dict, set once");
        }
      }
    }
  }
}

void Pickler::save_with_effects(Ref obj) {
  const Effects& effects = *graph_.effects(obj);
  for (size_t i = 0; i < effects.before.size(); ++i) save_effect(effects.before[i], {".before", i});
  save(obj);
  for (size_t i = 0; i < effects.after.size(); ++i) save_effect(effects.after[i], {".after", i});
}

void Pickler::save_effect(const Effect& effect, const Edge& edge) {
  const InStep in = step("save_effect");
  const Ref value = effect.value;
  const bool bare_call = graph_.kind(value) == Kind::Object && !effect.memoized &&
                         !graph_.get<Object>(value).state_setter && !effects_due_.contains(value);
  if (in_memo(value)) {
    get(memo_index(value));
  } else if (bare_call) {
    save_reduce(reduce_ex(value));
  } else {
    save(value, edge);
  }
  if (effect.late_items > 0) {
    const std::span<const Entry> entries = graph_.get<Dict>(value).entries;
    batch_setitems(entries.last(effect.late_items), /*exact_dict=*/false);
  }
  framer_.write(Op::POP);
}

std::span<const Entry> Pickler::without_late_items(Ref dict) const {
  const std::span<const Entry> entries = graph_.get<Dict>(dict).entries;
  const auto late = late_items_.find(dict);
  return late == late_items_.end() ? entries : entries.first(entries.size() - late->second);
}

// A reduction makes some of its parts anew, so the pickler never comes to the graph's own.
void Pickler::require_effects_saved() const {
  if (effects_due_.empty()) return;
  throw Error::unsaveable("pickle.effects",
                          "a popped call lies inside the arguments of another, "
                          "beside a " +
                              summary(graph_, *effects_due_.begin()) +
                              ", where it cannot be written");
}

}  // namespace ptspec::pickle
