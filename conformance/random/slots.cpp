#include "conformance/random/slots.h"

#include "conformance/random/fixtures.h"

namespace ptspec::random {
namespace {

bool takes_any_arguments(const Graph& graph, const Object& object) {
  const auto* callable = graph.get_if<Global>(object.callable);
  return callable != nullptr && callable->module == kFixtures &&
         !callable->name.starts_with(kMakerPrefix);
}

std::vector<Entry>& editable_entries(Graph& graph, Ref holder) {
  return graph.kind(holder) == Kind::Dict ? graph.edit<Dict>(holder).entries
                                          : graph.edit<Object>(holder).dictitems;
}

std::vector<Ref>& editable_items(Graph& graph, Ref holder) {
  if (graph.kind(holder) == Kind::List) return graph.edit<List>(holder).items;
  if (graph.kind(holder) == Kind::Tuple) return graph.edit<Tuple>(holder).items;
  return graph.edit<Object>(holder).listitems;
}

enum class Visit : uint8_t { Never, Inside, Done };

void add_reachable(const Graph& graph, Ref value, std::vector<Visit>& visits, Reachable& result) {
  if (visits[value.id] != Visit::Never) {
    result.shared.push_back(value);
    result.has_cycle = result.has_cycle || visits[value.id] == Visit::Inside;
    return;
  }
  visits[value.id] = Visit::Inside;
  result.values.push_back(value);
  for (const Ref inner : contents_of(graph, value)) add_reachable(graph, inner, visits, result);
  visits[value.id] = Visit::Done;
}

}  // namespace

std::vector<Ref> holders_of(const Graph& graph, Ref value) {
  std::vector<Ref> holders;
  const Kind kind = graph.kind(value);
  if (kind == Kind::List || kind == Kind::Tuple || kind == Kind::Dict) holders = {value};
  if (kind == Kind::Parameter) holders = {graph.get<Parameter>(value).state};
  if (kind == Kind::Subclassed) holders = {graph.get<Subclassed>(value).state};
  if (const auto* object = graph.get_if<Object>(value)) {
    holders = {takes_any_arguments(graph, *object) ? object->args : Ref{}, value, object->state};
  }
  std::erase(holders, Ref{});
  return holders;
}

const std::vector<Entry>* entries_of(const Graph& graph, Ref holder) {
  if (const auto* dict = graph.get_if<Dict>(holder)) return &dict->entries;
  const auto* object = graph.get_if<Object>(holder);
  return object != nullptr && object->listitems.empty() ? &object->dictitems : nullptr;
}

std::vector<Ref> held_by(const Graph& graph, Ref holder) {
  if (const auto* list = graph.get_if<List>(holder)) return list->items;
  if (const auto* tuple = graph.get_if<Tuple>(holder)) return tuple->items;
  const auto* entries = entries_of(graph, holder);
  if (entries == nullptr) return graph.get<Object>(holder).listitems;
  std::vector<Ref> values;
  values.reserve(entries->size());
  for (const Entry& entry : *entries) values.push_back(entry.value);
  return values;
}

std::vector<Ref> contents_of(const Graph& graph, Ref value) {
  std::vector<Ref> contents;
  for (const Ref holder : holders_of(graph, value)) {
    const std::vector<Ref> held = held_by(graph, holder);
    contents.insert(contents.end(), held.begin(), held.end());
  }
  return contents;
}

void set_slot(Graph& graph, Ref holder, size_t index, Ref value) {
  if (entries_of(graph, holder) != nullptr) {
    editable_entries(graph, holder)[index].value = value;
  } else {
    editable_items(graph, holder)[index] = value;
  }
}

void set_key(Graph& graph, Ref holder, size_t index, Ref key) {
  editable_entries(graph, holder)[index].key = key;
}

Reachable reachable_from(const Graph& graph, Ref root) {
  Reachable result;
  std::vector<Visit> visits(graph.size(), Visit::Never);
  add_reachable(graph, root, visits, result);
  return result;
}

}  // namespace ptspec::random
