#include "reference/torch/strided.h"

#include <algorithm>
#include <cstring>

#include "reference/torch/dtype.h"
#include "reference/torch/extent.h"

namespace ptspec::strided {
namespace {

// With a constant width, memcpy is one move.
template <size_t Width>
void copy_elements(char* to, uint64_t to_stride, const char* from, uint64_t from_stride,
                   uint64_t count) {
  for (uint64_t i = 0; i < count; ++i)
    std::memcpy(to + i * to_stride, from + i * from_stride, Width);
}

Axis take_last(std::vector<Axis>& axes) {
  if (axes.empty()) return {};
  const Axis last = axes.back();
  axes.pop_back();
  return last;
}

}  // namespace

uint64_t Box::bytes() const {
  uint64_t total = width;
  for (const Axis& axis : axes) total = saturating_product(total, axis.size);
  return total;
}

Box box_of(const Tensor& tensor) {
  const uint64_t width = info(tensor.dtype).itemsize;
  Box box{(tensor.offset + (tensor.view ? tensor.view->offset : 0)) * width, width};
  for (size_t i = 0; i < tensor.size.size(); ++i) {
    if (tensor.size[i] == 1) continue;
    const Axis axis{static_cast<uint64_t>(tensor.size[i]), tensor.stride[i] * width};
    if (!box.axes.empty() && box.axes.back().stride == axis.size * axis.stride) {
      box.axes.back() = {box.axes.back().size * axis.size, axis.stride};
    } else {
      box.axes.push_back(axis);
    }
  }
  return box;
}

bool Odometer::advance() {
  for (size_t i = axes_.size(); i-- > 0;) {
    offset_ += axes_[i].stride;
    if (++at_[i] < axes_[i].size) return true;
    offset_ -= axes_[i].stride * axes_[i].size;
    at_[i] = 0;
  }
  return false;
}

Slicer::Slicer(const Box& whole, uint64_t most_bytes)
    : inner_{whole.start, whole.width}, outer_({}) {
  std::vector<Axis> outer = whole.axes;
  while (!outer.empty() && outer.back().size <= most_bytes / inner_.bytes())
    inner_.axes.insert(inner_.axes.begin(), take_last(outer));
  split_ = take_last(outer);
  step_ = std::max<uint64_t>(most_bytes / inner_.bytes(), 1);
  outer_ = Odometer(std::move(outer));
}

std::optional<Box> Slicer::next() {
  if (done_) return std::nullopt;
  Box slice = inner_;
  slice.start += outer_.offset() + at_ * split_.stride;
  const uint64_t count = std::min(step_, split_.size - at_);
  if (count > 1) slice.axes.insert(slice.axes.begin(), {count, split_.stride});
  at_ = (at_ + count) % split_.size;
  done_ = at_ == 0 && !outer_.advance();
  return slice;
}

void copy_runs(char* to, uint64_t to_stride, const char* from, uint64_t from_stride, uint64_t count,
               uint64_t width) {
  if (width == 1) return copy_elements<1>(to, to_stride, from, from_stride, count);
  if (width == 2) return copy_elements<2>(to, to_stride, from, from_stride, count);
  if (width == 4) return copy_elements<4>(to, to_stride, from, from_stride, count);
  if (width == 8) return copy_elements<8>(to, to_stride, from, from_stride, count);
  for (uint64_t i = 0; i < count; ++i)
    std::memcpy(to + i * to_stride, from + i * from_stride, width);
}

void gather(const Box& box, const char* memory, char* out) {
  std::vector<Axis> outer = box.axes;
  uint64_t width = box.width;
  if (!outer.empty() && outer.back().stride == width) width *= take_last(outer).size;
  const Axis row = take_last(outer);
  // A row of a transposed view takes one element from each cache line. A part of every row in turn
  // uses the rest of those lines while they are still in the cache.
  constexpr uint64_t kCacheLine = 64;
  constexpr uint64_t kTile = 128;
  const uint64_t tile = row.stride > kCacheLine && width < kCacheLine ? kTile : row.size;
  Odometer rows(std::move(outer));
  for (uint64_t first = 0; first < row.size; first += tile) {
    char* to = out + first * width;
    const char* from = memory + box.start + first * row.stride;
    for (uint64_t done = 0; done == 0 || rows.advance(); done += row.size * width) {
      copy_runs(to + done, width, from + rows.offset(), row.stride,
                std::min(tile, row.size - first), width);
    }
  }
}

}  // namespace ptspec::strided
