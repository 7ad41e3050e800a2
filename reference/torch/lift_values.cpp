#include "reference/torch/lift_values.h"

#include "reference/pickle/lift_builtins.h"
#include "reference/support/limits.h"

namespace ptspec {
namespace {

void lift_size(Graph& graph, Ref ref, const std::vector<Ref>& args) {
  const auto* tuple = graph.get_if<Tuple>(args[0]);
  if (args.size() != 1 || tuple == nullptr || tuple->items.size() > most_rank()) return;
  Size size;
  for (const Ref item : tuple->items) {
    const auto* dim = graph.get_if<Int>(item);
    if (dim == nullptr) return;
    size.dims.push_back(dim->value);
  }
  graph.replace(ref, std::move(size));
}

void lift_device(Graph& graph, Ref ref, const std::vector<Ref>& args) {
  const auto* type = graph.get_if<Str>(args[0]);
  if (args.size() > 2 || type == nullptr || is_singleton_text(type->text)) return;
  if (args.size() == 1) return graph.replace(ref, Device{type->text});
  if (const auto* index = graph.get_if<Int>(args[1]))
    graph.replace(ref, Device{type->text, index->value});
}

void lift_layout(Graph& graph, Ref ref, const std::vector<Ref>& args) {
  constexpr std::string_view kPrefix = "torch.";
  const auto* name = graph.get_if<Str>(args[0]);
  if (args.size() != 1 || name == nullptr || !name->text.starts_with(kPrefix)) return;
  std::string layout = name->text.substr(kPrefix.size());
  if (layout.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") != std::string::npos) return;
  graph.replace(ref, Layout{std::move(layout)});
}

}  // namespace

void lift_torch_value(Graph& graph, Ref ref, const pickle::History& history) {
  const auto& call = graph.get<Object>(ref);
  const Ref callable = call.callable;
  const std::vector<Ref>& args = graph.get<Tuple>(call.args).items;
  if (!pickle::is_bare_call(call) || args.empty() || history.is_shared(args[0])) return;
  if (graph.is_global(callable, "torch", "Size")) lift_size(graph, ref, args);
  if (graph.is_global(callable, "torch", "device")) lift_device(graph, ref, args);
  if (graph.is_global(callable, "torch.serialization", "_get_layout"))
    lift_layout(graph, ref, args);
}

}  // namespace ptspec
