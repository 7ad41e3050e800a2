#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "reference/object/graph.h"

// The functions that a pickle calls to make a tensor.
namespace ptspec {

// In the order of torch's _utils.py, and then of its _tensor.py.
enum class Rebuild : uint8_t {
  Tensor,
  TensorV2,
  TensorV3,
  SparseTensor,
  SparseCsrTensor,
  NestedTensor,
  DeviceTensorFromCpuTensor,
  DeviceTensorFromNumpy,
  MetaTensor,
  WrapperSubclass,
  QTensor,
  Parameter,
  ParameterWithState,
  FromType,
  FromTypeV2,
};

struct RebuildFunction {
  Rebuild which;
  std::string_view module;
  std::string_view name;
  const char* rule;  // That of its arguments.
};

// Null unless `func` is one of them.
const RebuildFunction* find_rebuild_function(const Graph& graph, Ref func);

// float32 for torch.FloatTensor and for torch.Tensor. Nothing for what is no tensor class.
std::optional<DType> dtype_of_tensor_class(const Graph& graph, Ref cls);

// Parameter, and the Variable of torch 0.3 and before: classes that wrap a tensor.
bool is_variable_class(const Graph& graph, Ref cls);

}  // namespace ptspec
