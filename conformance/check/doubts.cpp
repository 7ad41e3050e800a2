#include "conformance/check/doubts.h"

#include <fmt/format.h>

#include <algorithm>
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

bool has_plain_keys(const Graph& graph, const std::vector<Entry>& entries) {
  return std::ranges::all_of(
      entries, [&](const Entry& entry) { return graph.kind(entry.key) <= Kind::Str; });
}

bool is_ordinary_object(const Graph& graph, Ref ref) {
  const auto& object = graph.get<Object>(ref);
  return graph.is_ordered_dict(ref) && object.listitems.empty() && !object.state_setter &&
         (!object.state || graph.kind(object.state) == Kind::Dict) &&
         has_plain_keys(graph, object.dictitems);
}

bool is_ordinary_tensor(const Graph& graph, const Tensor& tensor) {
  return is_ordinary_use(graph, tensor.storage, tensor.dtype) && !tensor.metadata &&
         !tensor.constructor;
}

bool is_ordinary_node(const Graph& graph, Ref ref) {
  switch (graph.kind(ref)) {
    case Kind::None:
    case Kind::Bool:
    case Kind::Int:
    case Kind::Float:
    case Kind::Str:
    case Kind::Tuple:
    case Kind::List:
    case Kind::Storage:
      return true;
    case Kind::Dict:
      return has_plain_keys(graph, graph.get<Dict>(ref).entries);
    case Kind::Object:
      return is_ordinary_object(graph, ref);
    case Kind::Tensor:
      return is_ordinary_tensor(graph, graph.get<Tensor>(ref));
    case Kind::Parameter:
      return !graph.get<Parameter>(ref).state;
    case Kind::TypedStorage: {
      const auto& typed = graph.get<TypedStorage>(ref);
      return is_ordinary_use(graph, typed.storage, typed.dtype);
    }
    case Kind::Global: {
      const auto& global = graph.get<Global>(ref);
      return weights_only::find_allowed(weights_only::full_name(global.module, global.name)) !=
             nullptr;
    }
    default:
      return false;
  }
}

bool is_ordinary_profile(const Profile& profile) {
  constexpr size_t kLongestFileName = 255;
  return profile.container == Container::Zip && profile.pickle.protocol == 2 &&
         has(profile.torch, Feature::OneDtypePerStorage) &&
         profile.prefix.value_or("").size() <= kLongestFileName;
}

}  // namespace

bool is_ordinary(const Checkpoint& checkpoint, std::string_view file_name) {
  if (!is_ordinary_profile(checkpoint.profile) || file_name.ends_with(".safetensors")) return false;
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
