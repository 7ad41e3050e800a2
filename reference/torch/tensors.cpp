#include "reference/torch/tensors.h"

#include "reference/support/text.h"
#include "reference/torch/dtype.h"

namespace ptspec {
namespace {

// Devices without storages, such as XLA, save a copy on the CPU, and the dtype to convert it to.
Ref copied_to_device(const Graph& graph, const Object& call) {
  const std::vector<Ref>& args = graph.get<Tuple>(call.args).items;
  const auto* copy = args.size() == 4 ? graph.get_if<Tensor>(args[0]) : nullptr;
  return copy != nullptr && as_dtype(graph, args[1]) == copy->dtype ? args[0] : Ref{};
}

// The tensor that a call wraps: old Parameters and Variables, and Parameters that stayed generic.
Ref wrapped_by_call(const Graph& graph, const Object& call) {
  const auto* function = graph.get_if<Global>(call.callable);
  if (function == nullptr || !function->module.starts_with("torch.")) return {};
  const std::string& name = function->name;
  if (name == "_rebuild_device_tensor_from_cpu_tensor") return copied_to_device(graph, call);
  if (name != "Parameter" && name != "Variable" && !name.starts_with("_rebuild_parameter"))
    return {};
  // Before torch 0.4 the tensor came first in the state.
  const auto* state = graph.get_if<Tuple>(call.state);
  const std::vector<Ref>& items = (state != nullptr ? *state : graph.get<Tuple>(call.args)).items;
  return items.empty() ? Ref{} : items[0];
}

}  // namespace

std::string dotted(const Path& path) {
  std::string text;
  for (const PathElement& element : path)
    text += (&element == path.data() ? "" : ".") + element.text;
  return text;
}

std::string to_string(const Path& path) {
  std::string text;
  for (const PathElement& element : path) {
    text += "[" + (element.is_integer ? element.text : repr(element.text)) + "]";
  }
  return text;
}

Ref wrapped_tensor(const Graph& graph, Ref ref) {
  if (const auto* parameter = graph.get_if<Parameter>(ref)) return parameter->data;
  if (const auto* subclassed = graph.get_if<Subclassed>(ref)) return subclassed->tensor;
  const auto* call = graph.get_if<Object>(ref);
  return call != nullptr ? wrapped_by_call(graph, *call) : Ref{};
}

Ref unwrap_tensor(const Graph& graph, Ref ref) {
  // A Parameter around a subclass around a tensor is the deepest that occurs.
  constexpr int kMostWrappers = 8;
  for (int i = 0; ref && i < kMostWrappers; ++i) {
    switch (graph.kind(ref)) {
      case Kind::Tensor:
      case Kind::MetaTensor:
      case Kind::SparseTensor:
      case Kind::NestedTensor:
      case Kind::WrapperTensor:
        return ref;
      default:
        ref = wrapped_tensor(graph, ref);
    }
  }
  return {};
}

}  // namespace ptspec
