#include "conformance/check/doubts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "conformance/check/weights_only/globals.h"
#include "conformance/support/python_keys.h"
#include "reference/object/walk.h"
#include "reference/torch/dtype.h"
#include "reference/torch/release.h"

namespace ptspec::rules {
namespace {

bool is_ordinary_use(const Graph& graph, Ref storage, DType dtype) {
  return info(dtype).route == Route::V2 &&
         graph.get<Storage>(storage).data->size() % info(dtype).itemsize == 0;
}

bool is_ordinary_node(const Graph& graph, Ref ref) {
  if (const auto* tensor = graph.get_if<Tensor>(ref))
    return is_ordinary_use(graph, tensor->storage, tensor->dtype);
  if (const auto* typed = graph.get_if<TypedStorage>(ref))
    return is_ordinary_use(graph, typed->storage, typed->dtype);
  if (const auto* parameter = graph.get_if<Parameter>(ref)) return !parameter->state;
  if (const auto* object = graph.get_if<Object>(ref)) {
    return graph.is_global(object->callable, "collections", "OrderedDict") &&
           graph.get<Tuple>(object->args).items.empty();
  }
  if (const auto* global = graph.get_if<Global>(ref)) {
    return weights_only::find_allowed(weights_only::full_name(global->module, global->name)) !=
           nullptr;
  }
  constexpr std::array kPlain = {Kind::None,  Kind::Bool, Kind::Int,  Kind::Float,  Kind::Str,
                                 Kind::Tuple, Kind::List, Kind::Dict, Kind::Storage};
  return std::ranges::count(kPlain, graph.kind(ref)) != 0;
}

}  // namespace

bool is_ordinary(const Checkpoint& checkpoint) {
  constexpr size_t kLongestFileName = 255;
  const Profile& profile = checkpoint.profile;
  if (profile.container != Container::Zip || profile.pickle.protocol != 2 ||
      !has(profile.torch, Feature::OneDtypePerStorage) ||
      profile.prefix.value_or("").size() > kLongestFileName) {
    return false;
  }
  for (Ref ref{0}; ref.id < checkpoint.graph.size(); ++ref.id) {
    if (!is_ordinary_node(checkpoint.graph, ref)) return false;
  }
  return true;
}

std::optional<Finding> misread_byte_order(const Checkpoint& checkpoint, const LoadReport& report) {
  const bool legacy = !report.archive;
  if (legacy ? checkpoint.profile.sys_info.little_endian : !report.big_endian) return std::nullopt;
  const Graph& graph = checkpoint.graph;
  for (Ref ref{0}; ref.id < graph.size(); ++ref.id) {
    const auto* tensor = graph.get_if<Tensor>(ref);
    if (tensor == nullptr) continue;
    const DTypeInfo& facts = info(tensor->dtype);
    if (facts.route == Route::V3 && facts.itemsize > 1) {
      return Finding{
          "record.byteorder",
          fmt::format("a big-endian machine saved this {} tensor, and an untyped storage is never "
                      "swapped, so the bytes of each value come back reversed",
                      facts.name),
          {.path = path_to(graph, checkpoint.root, ref)},
          "swap the bytes of such tensors after loading, or have that machine save them as a "
          "signed integer of the same size"};
    }
    if (legacy && facts.number == Number::Complex) {
      return Finding{
          "torch-load.wrong-values",
          fmt::format("a big-endian machine saved this {} tensor in a legacy file, where torch "
                      "exchanges the real and imaginary parts, or writes zeros",
                      facts.name),
          {.path = path_to(graph, checkpoint.root, ref)},
          "have that machine save a ZIP file, with torch 2.1 or later"};
    }
  }
  return std::nullopt;
}

std::optional<Finding> repeated_key(const Checkpoint& checkpoint) {
  const Graph& graph = checkpoint.graph;
  RepeatedKeys keys(graph);
  std::set<Ref> filled_late;  // dill gives the globals of a function their `__name__` twice.
  for (const Ref carrier : graph.objects_with_effects()) {
    for (const Effect& effect : graph.effects(carrier)->after) {
      if (effect.late_items > 0) filled_late.insert(effect.value);
    }
  }
  for (Ref ref{0}; ref.id < graph.size(); ++ref.id) {
    if (filled_late.contains(ref)) continue;
    std::optional<size_t> repeat;
    if (const auto* dict = graph.get_if<Dict>(ref)) repeat = keys.first_in(dict->entries);
    if (const auto* set = graph.get_if<Set>(ref)) repeat = keys.first_in(set->items);
    if (const auto* set = graph.get_if<FrozenSet>(ref)) repeat = keys.first_in(set->items);
    if (!repeat) continue;
    return Finding{
        "pickle.containers",
        fmt::format("item {} repeats an earlier key, which torch.save cannot write", *repeat),
        {.path = path_to(graph, checkpoint.root, ref)},
        "have the writer give each key once; torch.load keeps the last value"};
  }
  return std::nullopt;
}

}  // namespace ptspec::rules
