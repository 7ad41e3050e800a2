#pragma once

#include <map>
#include <utility>

#include "reference/pickle/history.h"
#include "reference/support/limits.h"
#include "reference/torch/arguments.h"
#include "reference/torch/rebuild_functions.h"

namespace ptspec {

// torch's _rebuild_* functions and Tensor.__setstate__, under their names and in their order. Each
// is the inverse of a part of reduce.cpp: it replaces the call `ref` by a node, or leaves it alone.
class Rebuilder {
 public:
  Rebuilder(Graph& graph, const pickle::History& history, Budget budget)
      : graph_(graph), history_(history), budget_(budget) {}

  void run(const pickle::History::Call& call, const RebuildFunction& function);
  void setstate(const pickle::History::Call& call);

 private:
  void run(Ref ref, const RebuildFunction& function);

  Tensor rebuild_tensor(Arguments& args) const;
  void set_tensor_metadata(Tensor& tensor, Arguments& args) const;
  void rebuild_tensor_v1(Ref ref, Arguments& args);
  void rebuild_tensor_v2(Ref ref, Arguments& args);
  void rebuild_tensor_v3(Ref ref, Arguments& args);
  void rebuild_sparse_tensor(Ref ref, Arguments& args);
  void rebuild_nested_tensor(Ref ref, Arguments& args);
  void rebuild_device_tensor_from_cpu_tensor(Arguments& args) const;
  void rebuild_device_tensor_from_numpy(Ref ref, Arguments& args);
  void rebuild_meta_tensor_no_storage(Ref ref, Arguments& args);
  void rebuild_wrapper_subclass(Ref ref, Arguments& args);
  void rebuild_qtensor(Ref ref, Arguments& args);
  void rebuild_parameter(Ref ref, Arguments& args, bool with_state);
  void lift_parameter_of_0_4(Ref ref);
  void set_obj_state(Ref obj, Ref state);
  void rebuild_from_type(Ref ref, Arguments& args, bool v2);

  Arguments arguments(Ref tuple, std::string_view function, const char* rule) const;
  void finish(Ref ref, Tensor tensor, const Arguments& args);
  bool is_alias(Ref ref) const;
  bool is_part(Ref ref) const;

  Graph& graph_;
  const pickle::History& history_;
  uint64_t now_ = 0;  // The offset of the call that is being run.
  Budget budget_;
  std::map<std::pair<Ref, DType>, Ref> from_numpy_;
};

}  // namespace ptspec
