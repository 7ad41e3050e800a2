#include <algorithm>
#include <vector>

#include "conformance/features/detectors.h"
#include "reference/torch/dtype.h"
#include "reference/torch/values.h"

namespace ptspec::tags {
namespace {

struct Axis {
  int64_t stride = 0;
  int64_t size = 0;
};

// The axes along which there is a step to take, from the smallest stride up.
std::vector<Axis> moving_axes(const Tensor& tensor) {
  std::vector<Axis> axes;
  for (size_t dim = 0; dim < tensor.size.size(); ++dim) {
    if (tensor.size[dim] > 1) axes.push_back({tensor.stride[dim], tensor.size[dim]});
  }
  std::ranges::sort(axes, {}, &Axis::stride);
  return axes;
}

// How many elements the axes show from the first on, before they skip one.
int64_t gapless_run(const std::vector<Axis>& axes) {
  int64_t run = 1;
  for (const Axis& axis : axes) {
    if (axis.stride > run) break;
    run += (axis.size - 1) * axis.stride;
  }
  return run;
}

bool each_axis_clears_the_last(const std::vector<Axis>& axes) {
  int64_t reached = 0;
  for (const Axis& axis : axes) {
    if (axis.stride <= reached) return false;
    reached += (axis.size - 1) * axis.stride;
  }
  return true;
}

// Interleaved axes need not meet, and only counting tells. A large view of that kind is presumed
// to.
bool shows_an_element_twice(const std::vector<Axis>& axes, uint64_t elements) {
  constexpr uint64_t kMostCounted = 4096;
  if (each_axis_clears_the_last(axes)) return false;
  if (elements > kMostCounted) return true;
  std::vector<int64_t> places = {0};
  for (const Axis& axis : axes) {
    const size_t added = places.size() * static_cast<size_t>(axis.size - 1);
    for (size_t i = 0; i < added; ++i) places.push_back(places[i] + axis.stride);
  }
  std::ranges::sort(places);
  return std::ranges::adjacent_find(places) != places.end();
}

}  // namespace

void tag_view(Features& found, const Graph& graph, const Tensor& tensor) {
  const uint64_t bytes = graph.get<Storage>(tensor.storage).data->size();
  const auto stored = static_cast<int64_t>(bytes / info(tensor.dtype).itemsize);
  const uint64_t elements = element_count(tensor.size);
  const std::vector<Axis> axes = moving_axes(tensor);
  tag(found, "offset", tensor.offset != 0 || (elements == 0 ? 0 : gapless_run(axes)) < stored);
  tag(found, "strided", tensor.stride != contiguous_strides(tensor.size));
  tag(found, "overlapping", elements != 0 && shows_an_element_twice(axes, elements));
  tag(found, "rank-zero", tensor.size.empty());
  tag(found, "high-rank", tensor.size.size() > 4);
  tag(found, "empty", elements == 0);
  tag(found, "big-ints",
      is_wide(tensor.offset) || is_wide(stored) || std::ranges::any_of(tensor.size, is_wide) ||
          std::ranges::any_of(tensor.stride, is_wide));
}

}  // namespace ptspec::tags
