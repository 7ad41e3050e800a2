#include "reference/torch/rebuild_functions.h"

#include "reference/torch/dtype.h"

namespace ptspec {
namespace {

constexpr std::string_view kUtils = "torch._utils";

// clang-format off
constexpr RebuildFunction kRebuildFunctions[] = {
    {Rebuild::Tensor,                    kUtils, "_rebuild_tensor",                        "tensor.arguments"},
    {Rebuild::TensorV2,                  kUtils, "_rebuild_tensor_v2",                     "tensor.arguments"},
    {Rebuild::TensorV3,                  kUtils, "_rebuild_tensor_v3",                     "tensor.arguments"},
    {Rebuild::SparseTensor,              kUtils, "_rebuild_sparse_tensor",                 "tensor.sparse"},
    {Rebuild::SparseCsrTensor,           kUtils, "_rebuild_sparse_csr_tensor",             "tensor.sparse"},
    {Rebuild::NestedTensor,              kUtils, "_rebuild_nested_tensor",                 "tensor.nested"},
    {Rebuild::DeviceTensorFromCpuTensor, kUtils, "_rebuild_device_tensor_from_cpu_tensor", "tensor.device"},
    {Rebuild::DeviceTensorFromNumpy,     kUtils, "_rebuild_device_tensor_from_numpy",      "tensor.device"},
    {Rebuild::DeviceTensorFromNumpy,     kUtils, "_rebuild_xla_tensor",                    "tensor.device"},
    {Rebuild::MetaTensor,                kUtils, "_rebuild_meta_tensor_no_storage",        "tensor.meta"},
    {Rebuild::WrapperSubclass,           kUtils, "_rebuild_wrapper_subclass",              "tensor.subclass"},
    {Rebuild::QTensor,                   kUtils, "_rebuild_qtensor",                       "tensor.quantized"},
    {Rebuild::Parameter,                 kUtils, "_rebuild_parameter",                     "tensor.parameter"},
    {Rebuild::ParameterWithState,        kUtils, "_rebuild_parameter_with_state",          "tensor.parameter"},
    {Rebuild::FromType,   "torch.tensor",  "_rebuild_from_type",    "tensor.subclass"},
    {Rebuild::FromType,   "torch._tensor", "_rebuild_from_type",    "tensor.subclass"},
    {Rebuild::FromTypeV2, "torch._tensor", "_rebuild_from_type_v2", "tensor.subclass"},
};
// clang-format on

}  // namespace

const RebuildFunction* find_rebuild_function(const Graph& graph, Ref func) {
  const auto* global = graph.get_if<Global>(func);
  if (global == nullptr || !global->name.starts_with('_')) return nullptr;
  for (const RebuildFunction& function : kRebuildFunctions) {
    if (function.name == global->name && function.module == global->module) return &function;
  }
  return nullptr;
}

std::optional<DType> dtype_of_tensor_class(const Graph& graph, Ref cls) {
  constexpr std::string_view kSuffix = "Tensor";
  const auto* global = graph.get_if<Global>(cls);
  if (global == nullptr || !global->name.ends_with(kSuffix)) return std::nullopt;
  if (global->module != "torch" && global->module != "torch.cuda") return std::nullopt;
  if (global->name == kSuffix) return DType::Float32;
  return dtype_of_storage_class(global->name.substr(0, global->name.size() - kSuffix.size()) +
                                "Storage");
}

bool is_variable_class(const Graph& graph, Ref cls) {
  const auto* global = graph.get_if<Global>(cls);
  return global != nullptr && (global->name == "Parameter" || global->name == "Variable") &&
         (global->module.starts_with("torch.nn") || global->module.starts_with("torch.autograd"));
}

}  // namespace ptspec
