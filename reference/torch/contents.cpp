// What a container would hold once Python had run its reduction.
#include "reference/torch/contents.h"

#include <cmath>
#include <map>
#include <variant>

#include "reference/torch/tensors.h"

namespace ptspec {
namespace {

std::span<const Ref> builtin_items(const Graph& graph, Ref ref) {
  if (const auto* list = graph.get_if<List>(ref)) return list->items;
  if (const auto* tuple = graph.get_if<Tuple>(ref)) return tuple->items;
  return {};
}

// The builtin container that an instance is filled from when it is made; absent if there is none.
Ref initial_contents(const Graph& graph, const Object& object) {
  const std::vector<Ref>& args = graph.get<Tuple>(object.args).items;
  const auto* type = graph.get_if<Global>(object.callable);
  if (args.empty() || type == nullptr) return {};
  // How protocol 1 saves any subclass of dict, list or tuple.
  if (graph.is_global(object.callable, "copyreg", "_reconstructor")) return args.back();
  // Python 2's OrderedDict, and Counter.
  if (type->module == "collections" && (type->name == "OrderedDict" || type->name == "Counter"))
    return args[0];
  return type->module == "torch.return_types" ? args[0] : Ref{};
}

// A deque has items but is no list, and an OrderedDict's argument is a list of pairs.
bool from_collections(const Graph& graph, const Object& object) {
  const auto* type = graph.get_if<Global>(object.callable);
  return type != nullptr && type->module == "collections";
}

// A namedtuple gives its fields as the arguments of __new__.
bool like_namedtuple(const Graph& graph, const Object& object) {
  return object.how == Object::How::New && object.listitems.empty() && object.dictitems.empty() &&
         !from_collections(graph, object);
}

// Keys that Python holds equal: 1, 1.0 and True are one key. Other kinds go by identity here.
using KeyValue = std::variant<std::string_view, int64_t, std::pair<Kind, std::string_view>, Ref>;

KeyValue key_value(const Graph& graph, Ref key) {
  if (const auto* str = graph.get_if<Str>(key)) return std::string_view(str->text);
  if (const auto* number = graph.get_if<Int>(key)) return number->value;
  if (const auto* flag = graph.get_if<Bool>(key)) return int64_t{flag->value ? 1 : 0};
  if (const auto* big = graph.get_if<BigInt>(key))
    return std::pair(Kind::BigInt, std::string_view(big->bytes));
  if (const auto* bytes = graph.get_if<Bytes>(key))
    return std::pair(Kind::Bytes, std::string_view(bytes->data));
  const auto* real = graph.get_if<Float>(key);
  if (real != nullptr && std::abs(real->value) < 0x1p63 && real->value == std::floor(real->value)) {
    return static_cast<int64_t>(real->value);
  }
  return key;
}

std::vector<Entry> without_repeats(const Graph& graph, const std::vector<Entry>& entries) {
  std::vector<Entry> kept;
  std::map<KeyValue, size_t> places;
  for (const Entry& entry : entries) {
    const auto [place, is_new] = places.try_emplace(key_value(graph, entry.key), kept.size());
    if (is_new) kept.push_back(entry);
    kept[place->second].value = entry.value;
  }
  return kept;
}

// Each assignment that fills the mapping, in order.
std::vector<Entry> assignments(const Graph& graph, Ref ref) {
  ref = untagged(graph, ref);
  if (const auto* dict = graph.get_if<Dict>(ref)) return dict->entries;
  const auto* object = graph.get_if<Object>(ref);
  if (object == nullptr) return {};

  std::vector<Entry> entries;
  const Ref initial = initial_contents(graph, *object);
  if (const auto* dict = graph.get_if<Dict>(initial)) entries = dict->entries;
  if (graph.is_global(object->callable, "collections", "OrderedDict")) {
    for (const Ref item : builtin_items(graph, initial)) {
      const std::span<const Ref> pair = builtin_items(graph, item);
      if (pair.size() != 2) break;  // Python gives up here.
      entries.push_back({pair[0], pair[1]});
    }
  }
  entries.insert(entries.end(), object->dictitems.begin(), object->dictitems.end());
  return entries;
}

}  // namespace

Ref untagged(const Graph& graph, Ref ref) {
  constexpr int kMostTags = 2;
  for (int i = 0; i < kMostTags; ++i) {
    const auto* call = graph.get_if<Object>(ref);
    const auto* function = call != nullptr ? graph.get_if<Global>(call->callable) : nullptr;
    if (function == nullptr || function->module != "torch.jit._pickle") break;
    const std::vector<Ref>& args = graph.get<Tuple>(call->args).items;
    if (!args.empty()) ref = args[0];
  }
  return ref;
}

std::vector<Entry> mapping_entries(const Graph& graph, Ref ref) {
  return without_repeats(graph, assignments(graph, ref));
}

uint64_t mapping_cost(const Graph& graph, Ref ref) {
  constexpr uint64_t kBytesPerStep = 256;
  uint64_t cost = 0;
  for (const Entry& entry : assignments(graph, ref)) {
    const KeyValue key = key_value(graph, entry.key);
    const auto* text = std::get_if<std::string_view>(&key);
    const auto* bytes = std::get_if<std::pair<Kind, std::string_view>>(&key);
    cost += 1 + (text ? text->size() : bytes ? bytes->second.size() : 0) / kBytesPerStep;
  }
  return cost;
}

std::span<const Ref> sequence_items(const Graph& graph, Ref ref) {
  ref = untagged(graph, ref);
  const auto* object = graph.get_if<Object>(ref);
  if (object == nullptr) return builtin_items(graph, ref);
  if (from_collections(graph, *object)) return {};
  if (!object->listitems.empty()) return object->listitems;
  return builtin_items(
      graph, like_namedtuple(graph, *object) ? object->args : initial_contents(graph, *object));
}

bool filled_from_arguments(const Graph& graph, const Object& object) {
  const Ref initial = initial_contents(graph, object);
  return like_namedtuple(graph, object) || graph.get_if<Dict>(initial) != nullptr ||
         !builtin_items(graph, initial).empty();
}

}  // namespace ptspec
