#include <algorithm>

#include "conformance/random/data.h"
#include "conformance/random/geometry.h"
#include "conformance/shrink/simplify.h"
#include "reference/torch/dtype.h"
#include "reference/torch/values.h"

namespace ptspec::shrink {
namespace {

bool is_row_major(const Tensor& tensor) { return tensor.stride == contiguous_strides(tensor.size); }
int64_t room_needed(const Tensor& tensor) {
  return tensor.offset + random::extent(tensor.size, tensor.stride);
}

// The same order of dimensions, with no gaps.
Dims packed_strides(const Tensor& tensor) {
  Dims stride(tensor.size.size());
  int64_t next = 1;
  for (const size_t dim : random::innermost_first(tensor)) {
    stride[dim] = std::exchange(next, next * std::max<int64_t>(tensor.size[dim], 1));
  }
  return stride;
}

std::vector<int64_t> smaller_numbers(int64_t number, int64_t least) {
  std::vector<int64_t> smaller;
  for (int64_t step = number - least; step > 0; step /= 2) smaller.push_back(number - step);
  return smaller;
}

// Copies of the tensor with one field simpler, still naming the old storage.
std::vector<Tensor> simpler_tensors(const Tensor& tensor) {
  std::vector<Tensor> result;
  const auto add = [&]() -> Tensor& { return result.emplace_back(tensor); };
  if (tensor.requires_grad) add().requires_grad = false;
  if (tensor.conj) add().conj = false;
  if (tensor.neg) add().neg = false;
  if (tensor.dtype != DType::Float32 && !tensor.conj) add().dtype = DType::Float32;
  if (!is_row_major(tensor)) {
    add().stride = contiguous_strides(tensor.size);
    if (packed_strides(tensor) != tensor.stride) add().stride = packed_strides(tensor);
  }
  const size_t first_resized = result.size();
  for (size_t dim = 0; dim < tensor.size.size() && tensor.size.size() > 1; ++dim) {
    if (tensor.size[dim] == 0 && element_count(tensor.size) == 0 &&
        *std::ranges::max_element(tensor.size) > 1'000) {
      continue;  // Without its zero it would be huge.
    }
    Tensor& flatter = add();
    flatter.size.erase(flatter.size.begin() + static_cast<ptrdiff_t>(dim));
    flatter.stride.erase(flatter.stride.begin() + static_cast<ptrdiff_t>(dim));
  }
  for (size_t dim = 0; dim < tensor.size.size(); ++dim) {
    for (const int64_t length : smaller_numbers(tensor.size[dim], 1)) add().size[dim] = length;
  }
  for (size_t i = first_resized; i < result.size() && is_row_major(tensor); ++i) {
    result[i].stride = contiguous_strides(result[i].size);
  }
  for (const int64_t offset : smaller_numbers(tensor.offset, 0)) add().offset = offset;
  return result;
}

Simplification on_own_storage(Ref ref, Tensor tensor, int64_t elements) {
  return [=](Checkpoint& c) mutable {
    Storage storage = c.graph.get<Storage>(c.graph.get<Tensor>(ref).storage);
    storage.data = memory_blob(random::simple_data(tensor.dtype, elements));
    tensor.storage = c.graph.add(std::move(storage));
    c.graph.replace(ref, tensor);
  };
}

}  // namespace

void add_tensor_simplifications(const Graph& graph, Ref ref, std::vector<Simplification>& steps) {
  const auto& tensor = graph.get<Tensor>(ref);
  if (tensor.quantizer) return;  // Its size is tied to its quantiser's.
  const auto& storage = graph.get<Storage>(tensor.storage);
  const int64_t room = random::capacity(graph, tensor.storage, tensor.dtype);

  for (const Tensor& simpler : simpler_tensors(tensor)) {
    steps.push_back(on_own_storage(ref, simpler, room_needed(simpler)));
    // The failure may need the storage to be shared, or its very bytes.
    if (simpler.dtype == tensor.dtype && room_needed(simpler) <= room) {
      steps.emplace_back([=](Checkpoint& c) { c.graph.replace(ref, simpler); });
    }
  }
  for (const int64_t elements : smaller_numbers(room, room_needed(tensor))) {
    steps.push_back(on_own_storage(ref, tensor, elements));
  }
  if (storage.data->read_all() != random::simple_data(tensor.dtype, room)) {
    steps.push_back(on_own_storage(ref, tensor, room));
  }
  if (storage.location != "cpu") {
    steps.emplace_back(
        [at = tensor.storage](Checkpoint& c) { c.graph.edit<Storage>(at).location = "cpu"; });
  }
}

}  // namespace ptspec::shrink
