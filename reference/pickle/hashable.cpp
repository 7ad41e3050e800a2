#include "reference/pickle/hashable.h"

#include <vector>

#include "reference/pickle/lift_builtins.h"

namespace ptspec::pickle {

void HashCheck::require(Ref key) {
  if (graph_.kind(key) != Kind::Tuple) return require_hashable(graph_, key);
  for (std::vector<Ref> pending = {key}; !pending.empty();) {
    const Ref ref = pending.back();
    pending.pop_back();
    require_hashable(graph_, ref);
    const auto* tuple = graph_.get_if<Tuple>(ref);
    if (tuple == nullptr || !seen_.insert(ref).second) continue;
    pending.insert(pending.end(), tuple->items.begin(), tuple->items.end());
  }
}

}  // namespace ptspec::pickle
