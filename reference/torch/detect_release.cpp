#include "reference/torch/detect_release.h"

#include "reference/pickle/lift_builtins.h"
#include "reference/torch/dtype.h"
#include "reference/torch/rebuild_functions.h"

namespace ptspec {
namespace {

// A malformed call shows nothing here; rebuild() refuses it.
class ReleaseDetector {
 public:
  ReleaseDetector(const Graph& graph, const pickle::History& history)
      : graph_(graph), history_(history) {}

  ReleaseEvidence detect() {
    for (const Ref global : graph_.globals()) storage_class(graph_.get<Global>(global));
    for (const pickle::History::Call& made : history_.calls()) {
      const auto* object = graph_.get_if<Object>(made.object);
      if (object != nullptr) call(object->callable, object->args);
    }
    return evidence_;
  }

 private:
  void storage_class(const Global& global) {
    if (!global.module.starts_with("torch")) return;
    if (const auto dtype = dtype_of_storage_class(global.name))
      evidence_.at_least(info(*dtype).since);
    if (global.name == "UntypedStorage") evidence_.with(Feature::UntypedStorage);
  }

  void call(Ref func, Ref args) {
    if (graph_.is_global(func, "torch.nn.parameter", "Parameter") && item(args, 1))
      evidence_.with(Feature::RebuildV2);
    const RebuildFunction* function = find_rebuild_function(graph_, func);
    if (function == nullptr) return;
    switch (function->which) {
      case Rebuild::Tensor:
        return evidence_.without(Feature::RebuildV2);
      case Rebuild::TensorV2:
        hooks(item(args, 5));
        return math_bits(item(args, 6));
      case Rebuild::TensorV3:
        hooks(item(args, 5));
        if (const auto dtype = as_dtype(graph_, item(args, 6)))
          evidence_.at_least(info(*dtype).since);
        return math_bits(item(args, 7));
      case Rebuild::SparseTensor:
        return sparse(args, Feature::SparseCompressed);
      case Rebuild::SparseCsrTensor:
        evidence_.without(Feature::SparseCompressed);
        return sparse(args, Feature::SparseCsr);
      case Rebuild::NestedTensor:
        return evidence_.with(Feature::Nested);
      case Rebuild::MetaTensor:
        return evidence_.with(Feature::Meta);
      case Rebuild::WrapperSubclass:
        return evidence_.with(Feature::WrapperSubclasses);
      case Rebuild::QTensor:
        return hooks(item(args, 6));
      case Rebuild::ParameterWithState:
        evidence_.with(Feature::Attributes);
        return hooks(item(args, 2));
      case Rebuild::Parameter:
        return hooks(item(args, 2));
      case Rebuild::FromType:
      case Rebuild::FromTypeV2:
        return from_type(*function, args);
      case Rebuild::DeviceTensorFromCpuTensor:
      case Rebuild::DeviceTensorFromNumpy:
        return;
    }
  }

  void hooks(Ref ref) {
    evidence_.with(Feature::RebuildV2);
    const bool dropped = graph_.is_ordered_dict(ref) && !history_.is_shared(ref) &&
                         pickle::is_bare_call(graph_.get<Object>(ref));
    if (!dropped) evidence_.without(Feature::DroppedHooks);
  }

  void math_bits(Ref metadata) {
    const auto* dict = graph_.get_if<Dict>(metadata);
    if (dict != nullptr && !dict->entries.empty()) evidence_.with(Feature::MathBits);
  }

  void sparse(Ref args, Feature unless_coo) {
    const auto* get_layout = graph_.get_if<Object>(item(args, 0));
    const auto* name = get_layout ? graph_.get_if<Str>(item(get_layout->args, 0)) : nullptr;
    if (name == nullptr || name->text != "torch.sparse_coo") return evidence_.with(unless_coo);
    evidence_.note(Feature::CoalescedFlag, static_cast<bool>(item(item(args, 1), 3)));
  }

  void from_type(const RebuildFunction& function, Ref args) {
    const bool plain = graph_.is_global(item(args, 1), "torch", "Tensor");
    evidence_.with(plain ? Feature::Attributes : Feature::Subclasses);
    evidence_.note(Feature::FromTypeV2, function.which == Rebuild::FromTypeV2);
    evidence_.note(Feature::TensorModuleRenamed, function.module == "torch._tensor");
    const RebuildFunction* inner = find_rebuild_function(graph_, item(args, 0));
    if (inner != nullptr && inner->module == "torch._utils") call(item(args, 0), item(args, 2));
  }

  Ref item(Ref tuple, size_t index) const {
    const auto* found = graph_.get_if<Tuple>(tuple);
    return found != nullptr && index < found->items.size() ? found->items[index] : Ref{};
  }

  const Graph& graph_;
  const pickle::History& history_;
  ReleaseEvidence evidence_;
};

}  // namespace

ReleaseEvidence detect_release(const Graph& graph, const pickle::History& history) {
  return ReleaseDetector(graph, history).detect();
}

}  // namespace ptspec
