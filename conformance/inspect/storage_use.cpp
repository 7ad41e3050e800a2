#include "conformance/inspect/storage_use.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "reference/torch/dtype.h"
#include "reference/torch/extent.h"

namespace ptspec::inspect {
namespace {

using Interval = std::pair<uint64_t, uint64_t>;  // From the first byte to past the last.

// The bytes that a tensor touches, in any order: a run of adjacent ones, repeated along some axes.
struct Footprint {
  Interval span;
  uint64_t run = 1;
  std::vector<std::pair<uint64_t, uint64_t>> axes;  // The stride and the size of each.
  uint64_t runs = 1;
};

Footprint footprint_of(const Tensor& tensor) {
  const DTypeInfo& facts = info(tensor.dtype);
  const uint64_t packing = tensor.quantizer ? facts.packing : 1;
  const uint64_t first = tensor.offset + (tensor.view ? tensor.view->offset : 0);
  const uint64_t end = (first + extent(tensor) + packing - 1) / packing;
  Footprint print{{first / packing * facts.itemsize, end * facts.itemsize}, facts.itemsize};
  if (packing != 1) return {print.span, print.span.second - print.span.first};

  std::vector<std::pair<uint64_t, uint64_t>> axes;
  for (size_t i = 0; i < tensor.size.size(); ++i) {
    if (tensor.size[i] > 1) axes.emplace_back(tensor.stride[i] * print.run, tensor.size[i]);
  }
  std::ranges::sort(axes);
  for (const auto& [stride, size] : axes) {
    if (stride <= print.run) {
      print.run += stride * (size - 1);
    } else {
      print.axes.emplace_back(stride, size);
      print.runs = saturating_product(print.runs, size);
    }
  }
  return print;
}

void add_runs(const Footprint& print, std::vector<Interval>& intervals) {
  for (uint64_t run = 0; run < print.runs; ++run) {
    uint64_t start = print.span.first;
    uint64_t rest = run;
    for (const auto& [stride, size] : print.axes) {
      start += rest % size * stride;
      rest /= size;
    }
    intervals.emplace_back(start, start + print.run);
  }
}

uint64_t length_of_union(std::vector<Interval> intervals) {
  std::ranges::sort(intervals);
  uint64_t length = 0;
  uint64_t reached = 0;
  for (const auto& [start, end] : intervals) {
    if (end > reached) length += end - std::max(start, reached);
    reached = std::max(reached, end);
  }
  return length;
}

}  // namespace

StorageUse use_of(const Storage& storage, std::span<const Tensor* const> tensors,
                  uint64_t& runs_left) {
  StorageUse use{storage.location, storage.data->size()};
  std::vector<Interval> intervals;
  uint64_t touched = 0;
  for (const Tensor* tensor : tensors) {
    if (extent(*tensor) == 0) continue;
    const Footprint print = footprint_of(*tensor);
    if (print.run == use.bytes) return {use.device, use.bytes};
    touched = saturating_sum(touched, saturating_product(print.run, print.runs));
    if (print.runs - 1 <= runs_left) {
      runs_left -= print.runs - 1;
      add_runs(print, intervals);
    } else {
      use.exact = false;
      intervals.push_back(print.span);
    }
  }
  use.unused = use.bytes - std::min({use.bytes, touched, length_of_union(std::move(intervals))});
  return use;
}

}  // namespace ptspec::inspect
