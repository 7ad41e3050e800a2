#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "conformance/shrink/neutral.h"
#include "conformance/shrink/secrets.h"
#include "reference/object/walk.h"
#include "reference/support/text.h"

namespace ptspec::shrink {
namespace {

constexpr std::string_view kNeutralSource = "class Class: pass\n";
constexpr std::string_view kNeutralSourceFile = "model.py";

// A class that a call gives: a nested one below protocol 4, or one that dill builds.
bool is_computed_class(const Graph& graph, const Slot& slot) {
  const auto* call = graph.get_if<Object>(slot.value);
  return call != nullptr &&
         (slot.field == Field::Class || graph.is_global(call->callable, "builtins", "getattr"));
}

bool is_private_class(const Graph& graph, const Slot& slot) {
  const auto* global = graph.get_if<Global>(slot.value);
  if (global == nullptr) return is_computed_class(graph, slot);
  return !is_library_global(*global) && !is_neutral_class(*global);
}

// Any layer of torch's becomes its base class, which loads with whatever attributes are left.
void hide_class(Sample& sample, const std::vector<Slot>& places, size_t number) {
  Graph& graph = sample.checkpoint.graph;
  const auto* old = graph.get_if<Global>(places.front().value);
  const bool is_layer = old != nullptr && old->module.starts_with("torch.nn.modules.") &&
                        !old->name.starts_with("_Incompatible");
  const Ref alike = is_layer ? graph.global("torch.nn.modules.module", "Module")
                             : graph.add(neutral_class(number));
  if (const Source source = source_of(graph, places.front().value); source.text)
    set_source(graph, alike, source);
  for (const Slot& slot : places) set_slot(sample.checkpoint, slot, alike);
}

void add_classes(const Graph& graph, const std::vector<Slot>& slots, Secrets& secrets) {
  std::map<Ref, std::vector<Slot>> places;
  std::set<std::string> taken;
  for (const Slot& slot : slots) {
    if (is_private_class(graph, slot)) places[slot.value].push_back(slot);
    if (const auto* global = graph.get_if<Global>(slot.value)) taken.insert(global->name);
  }
  size_t number = 0;
  for (const auto& entry : places) {
    while (taken.contains(neutral_class(++number).name)) {
    }
    const auto* global = graph.get_if<Global>(entry.first);
    secrets.push_back(
        {global != nullptr ? "the name " + repr(global->module + '.' + global->name, kLongestShown)
                           : "a class that is the result of a call",
         [group = entry.second, number](Sample& sample) { hide_class(sample, group, number); }});
  }
}

void hide_sources(Sample& sample) {
  Graph& graph = sample.checkpoint.graph;
  for (const Ref ref : reachable(graph, sample.checkpoint.root)) {
    if (!source_of(graph, ref).text) continue;
    set_source(
        graph, ref,
        {graph.str(std::string(kNeutralSourceFile)), graph.str(std::string(kNeutralSource))});
  }
}

// They are one secret, and the last of those of classes, since hiding a class moves its source.
void add_sources(const Graph& graph, const std::vector<Ref>& refs, Secrets& secrets) {
  std::string shown;
  const auto note = [&](Ref ref, std::string_view neutral) {
    const auto* str = graph.get_if<Str>(ref);
    if (ref && ref != Graph::none() && (str == nullptr || str->text != neutral)) {
      shown += ' ' + (str != nullptr ? repr(str->text, kLongestShown) : summary(graph, ref));
    }
  };
  for (const Ref ref : refs) {
    note(source_of(graph, ref).file, kNeutralSourceFile);
    note(source_of(graph, ref).text, kNeutralSource);
  }
  if (!shown.empty()) secrets.push_back({"the source of classes:" + shown, hide_sources});
}

// The keys of storages and of their views, which are the addresses that they had in memory.
std::vector<std::string*> keys_in(Graph& graph, const std::vector<Ref>& refs) {
  std::vector<std::string*> keys;
  for (const Ref ref : refs) {
    std::optional<StorageView>* view = nullptr;
    if (graph.kind(ref) == Kind::Storage) keys.push_back(&graph.edit<Storage>(ref).key);
    if (graph.kind(ref) == Kind::Tensor) view = &graph.edit<Tensor>(ref).view;
    if (graph.kind(ref) == Kind::TypedStorage) view = &graph.edit<TypedStorage>(ref).view;
    if (view != nullptr && view->has_value()) keys.push_back(&(*view)->key);
  }
  std::erase_if(keys, [](const std::string* key) { return key->empty(); });
  return keys;
}

// The new keys sort as the old ones did, both as text and as numbers.
void hide_keys(Sample& sample) {
  constexpr size_t kFirstKey = 1'000'000;
  Graph& graph = sample.checkpoint.graph;
  const std::vector<std::string*> keys = keys_in(graph, reachable(graph, sample.checkpoint.root));
  std::map<std::string, std::string> alike;
  std::set<size_t> lengths;
  for (const std::string* key : keys) {
    alike[*key];
    lengths.insert(key->size());
  }
  size_t number = kFirstKey;
  for (auto& [old, key] : alike) {
    const bool is_number = old.find_first_not_of("0123456789") == std::string::npos;
    const auto longer_than = std::distance(lengths.begin(), lengths.find(old.size()));
    key = std::to_string(number++) + std::string(longer_than, '0') + (is_number ? "" : "x");
  }
  for (std::string* key : keys) *key = alike[*key];
}

bool is_neutral_key(std::string_view key) {
  constexpr size_t kCountedDigits = 7;
  const std::string_view count = key.substr(0, kCountedDigits);
  return count.find_first_not_of("0123456789") == key.npos &&
         key.find_first_not_of("0x", count.size()) == key.npos;
}

void add_storages(const Graph& graph, const std::vector<Ref>& refs, Secrets& secrets) {
  std::string keys;
  const auto note = [&](const std::string& key) {
    if (!is_neutral_key(key)) keys += ' ' + repr(key);
  };
  for (const Ref ref : refs) {
    const auto* tensor = graph.get_if<Tensor>(ref);
    const auto* typed = graph.get_if<TypedStorage>(ref);
    const auto* storage = graph.get_if<Storage>(ref);
    if (tensor != nullptr && tensor->view) note(tensor->view->key);
    if (typed != nullptr && typed->view) note(typed->view->key);
    if (storage != nullptr) note(storage->key);
    if (storage == nullptr || is_neutral_device(storage->location)) continue;
    secrets.push_back({"the device " + repr(storage->location), [ref](Sample& sample) {
                         sample.checkpoint.graph.edit<Storage>(ref).location = "cuda:0";
                       }});
  }
  if (!keys.empty()) secrets.push_back({"the storage keys" + keys, hide_keys});
}

}  // namespace

void add_name_secrets(const Checkpoint& checkpoint, const std::vector<Slot>& slots,
                      Secrets& secrets) {
  const std::vector<Ref> refs = reachable(checkpoint.graph, checkpoint.root);
  add_classes(checkpoint.graph, slots, secrets);
  add_sources(checkpoint.graph, refs, secrets);
  add_storages(checkpoint.graph, refs, secrets);
  const std::string prefix = checkpoint.profile.prefix.value_or("");
  if (is_neutral_text(prefix)) return;
  secrets.push_back({"the top folder " + repr(prefix, kLongestShown), [prefix](Sample& sample) {
                       sample.checkpoint.profile.prefix = look_alike(prefix);
                     }});
}

}  // namespace ptspec::shrink
