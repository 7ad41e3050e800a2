#include "conformance/random/geometry.h"

#include <algorithm>
#include <numeric>

#include "reference/torch/dtype.h"

namespace ptspec::random {

int64_t extent(const Dims& size, const Dims& stride) {
  if (std::ranges::count(size, 0) != 0) return 0;
  int64_t last = 0;
  for (size_t dim = 0; dim < size.size(); ++dim) last += (size[dim] - 1) * stride[dim];
  return last + 1;
}

int64_t capacity(const Graph& graph, Ref storage, DType dtype) {
  return static_cast<int64_t>(graph.get<Storage>(storage).data->size() / info(dtype).itemsize);
}

bool may_overlap(const Tensor& tensor) {
  if (extent(tensor.size, tensor.stride) == 0) return false;
  int64_t reached = 0;
  for (const size_t dim : innermost_first(tensor)) {
    if (tensor.size[dim] > 1 && tensor.stride[dim] <= reached) return true;
    reached += (tensor.size[dim] - 1) * tensor.stride[dim];
  }
  return false;
}

std::vector<size_t> innermost_first(const Tensor& tensor) {
  std::vector<size_t> dims(tensor.size.size());
  std::iota(dims.rbegin(), dims.rend(), 0);
  std::ranges::sort(dims, [&](size_t a, size_t b) {
    return std::pair(tensor.stride[a], b) < std::pair(tensor.stride[b], a);
  });
  return dims;
}

}  // namespace ptspec::random
