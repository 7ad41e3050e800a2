#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "conformance/compare/compare.h"
#include "conformance/compare/set_order.h"
#include "reference/torch/numpy.h"
#include "reference/torch/value_reader.h"

namespace ptspec {

// Walks two graphs in step. Each method gives false at the first difference, whose path grows as
// the walk unwinds.
class Comparer {
 public:
  Comparer(const Checkpoint& a, const Checkpoint& b, Sameness sameness);

  bool same(Ref a, Ref b);
  const ValueDifference& difference() const { return difference_; }

  // For two tensors or arrays, and any number of times. It tells of all their elements, and leaves
  // aside whether they are Parameters, their attributes and requires_grad.
  std::optional<ValueDifference> measure(Ref a, Ref b);

 private:
  bool same_kind(Ref a, Ref b);
  bool same_effects(Ref a, Ref b);
  bool same_sharing(Ref a, Ref b, std::string_view what);
  bool same_field(std::string_view edge, Ref a, Ref b);
  bool same_items(std::span<const Ref> a, std::span<const Ref> b, std::string_view edge = {});
  bool same_set(const std::vector<Ref>& a, const std::vector<Ref>& b);
  bool same_entries(Ref a, Ref b);
  bool same_object(Ref a, Ref b);
  bool same_call(Ref a, Ref b);
  bool same_attributes(Ref a, Ref b);
  bool agree(std::string_view what, std::string_view a, std::string_view b);
  bool differ(std::string message);
  bool under(std::string_view edge);
  void spend(uint64_t steps);

  // compare_torch.cpp
  bool same_torch_value(Ref a, Ref b);
  bool same_storage(Ref a, Ref b);
  bool same_value(const TypedStorage& a, const TypedStorage& b);
  bool same_value(const Tensor& a, const Tensor& b);
  bool same_value(const MetaTensor& a, const MetaTensor& b);
  bool same_value(const SparseTensor& a, const SparseTensor& b);
  bool same_value(const NestedTensor& a, const NestedTensor& b);
  bool same_value(const WrapperTensor& a, const WrapperTensor& b);
  bool same_value(const Parameter& a, const Parameter& b);
  bool same_value(const Subclassed& a, const Subclassed& b);
  bool same_quantizer(const Tensor& a, const Tensor& b);
  bool same_view(const Tensor& a, const Tensor& b);
  bool same_place(Ref storage_a, Ref storage_b);
  void spend_bytes(uint64_t count);
  bool have_equal_bytes(Ref storage_a, Ref storage_b);
  bool same_measured(const Tensor& a, const Tensor& b);
  std::optional<std::string> compare_elements(const Tensor& a, const Tensor& b, bool all);
  bool same_elements(const Tensor& a, const Tensor& b);
  bool same_dims(std::string_view what, const Dims& a, const Dims& b);
  bool same_flag(std::string_view what, bool a, bool b);
  template <class T>
  bool same_form(const T& a, const T& b);

  // compare_numpy.cpp
  std::optional<bool> same_numpy_value(Ref a, Ref b);

  // Overlays, which also hold numpy arrays as tensors.
  Graph a_;
  Graph b_;
  ArrayStorages arrays_a_;
  ArrayStorages arrays_b_;
  StorageCache cache_a_;
  StorageCache cache_b_;
  bool measuring_ = false;
  Sameness sameness_;
  SetOrder order_a_{a_};
  SetOrder order_b_{b_};
  std::unordered_set<uint64_t> met_;  // Pairs that are equal, or are being compared.
  std::unordered_map<uint32_t, Ref> partner_of_a_;
  std::unordered_map<uint32_t, Ref> partner_of_b_;
  std::map<std::pair<Ref, Ref>, bool> equal_bytes_;
  ValueDifference difference_;
  size_t depth_ = 0;
  uint64_t steps_left_;
  uint64_t most_bytes_;
  uint64_t bytes_spent_ = 0;
};

}  // namespace ptspec
