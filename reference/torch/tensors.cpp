#include "reference/torch/tensors.h"

#include "reference/support/text.h"
#include "reference/torch/rebuild_functions.h"

namespace ptspec {
namespace {

// For the calls that stay calls: those of devices without storages, such as XLA, which save a copy
// on the CPU; old Parameters and Variables; and a Parameter whose tensor is shared.
Ref wrapped_by_call(const Graph& graph, const Object& call) {
  if (call.as_tensor) return call.as_tensor;
  const RebuildFunction* function = find_rebuild_function(graph, call.callable);
  const bool wraps = function == nullptr ? is_variable_class(graph, call.callable)
                                         : function->which == Rebuild::DeviceTensorFromCpuTensor ||
                                               function->which == Rebuild::Parameter ||
                                               function->which == Rebuild::ParameterWithState;
  // Before torch 0.4 the tensor came first in a state of five items.
  const auto* state = graph.get_if<Tuple>(call.state);
  if (state != nullptr && state->items.size() == 5 &&
      (wraps || dtype_of_tensor_class(graph, call.callable))) {
    return state->items[0];
  }
  const std::vector<Ref>& args = graph.get<Tuple>(call.args).items;
  return wraps && !args.empty() ? args[0] : Ref{};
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
