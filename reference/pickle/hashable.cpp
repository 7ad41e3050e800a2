#include "reference/pickle/hashable.h"

#include <vector>

#include "reference/object/walk.h"
#include "reference/support/error.h"

namespace ptspec::pickle {

void require_hashable(const Graph& graph, Ref key) {
  const Kind kind = graph.kind(key);
  if (kind == Kind::List || kind == Kind::Dict || kind == Kind::Set || kind == Kind::ByteArray) {
    throw Error::invalid("pickle.containers",
                         "a " + summary(graph, key) + " cannot be a key, or in a key or a set");
  }
}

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

void require_hashable_keys(const Graph& graph) {
  HashCheck hashable(graph);
  const auto require_items = [&](const std::vector<Ref>& items) {
    for (const Ref item : items) hashable.require(item);
  };
  const auto require_keys = [&](const std::vector<Entry>& entries) {
    for (const Entry& entry : entries) hashable.require(entry.key);
  };
  for (Ref ref{0}; ref.id < graph.size(); ++ref.id) {
    const Kind kind = graph.kind(ref);
    if (kind == Kind::Dict) require_keys(graph.get<Dict>(ref).entries);
    if (kind == Kind::Object) require_keys(graph.get<Object>(ref).dictitems);
    if (kind == Kind::Set) require_items(graph.get<Set>(ref).items);
    if (kind == Kind::FrozenSet) require_items(graph.get<FrozenSet>(ref).items);
  }
}

}  // namespace ptspec::pickle
