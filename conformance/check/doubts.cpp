#include "conformance/check/doubts.h"

#include <fmt/format.h>

#include "conformance/support/python_keys.h"
#include "reference/object/walk.h"
#include "reference/torch/dtype.h"

namespace ptspec::rules {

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
  for (Ref ref{0}; ref.id < graph.size(); ++ref.id) {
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
