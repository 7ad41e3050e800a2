#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "reference/object/torch_values.h"

// Moving the elements of strided views. All offsets and strides here count bytes.
namespace ptspec::strided {

struct Axis {
  uint64_t size = 1;
  uint64_t stride = 0;
};

// Elements of `width` bytes, from `start` on. The last axis varies fastest, and none has size 1.
struct Box {
  uint64_t start = 0;
  uint64_t width = 1;
  std::vector<Axis> axes;

  uint64_t bytes() const;
};

// For a tensor that has elements. Axes that run on into each other are joined.
Box box_of(const Tensor& tensor);

// Steps through the offsets that some axes give, the last fastest.
class Odometer {
 public:
  explicit Odometer(std::vector<Axis> axes) : axes_(std::move(axes)), at_(axes_.size()) {}

  uint64_t offset() const { return offset_; }
  bool advance();  // False after the last, and then it is at the first again.

 private:
  std::vector<Axis> axes_;
  std::vector<uint64_t> at_;
  uint64_t offset_ = 0;
};

// Divides a box into smaller ones, whose elements in turn are its elements in order.
class Slicer {
 public:
  Slicer(const Box& whole, uint64_t most_bytes);

  std::optional<Box> next();

 private:
  Box inner_;   // The axes that every slice has whole.
  Axis split_;  // The axis before those.
  uint64_t step_ = 1;
  uint64_t at_ = 0;
  Odometer outer_;
  bool done_ = false;
};

// Copies `count` runs of `width` bytes, the runs lying a stride apart on either side.
void copy_runs(char* to, uint64_t to_stride, const char* from, uint64_t from_stride, uint64_t count,
               uint64_t width);

// Copies the box's elements from `memory` to `out`, in order.
void gather(const Box& box, const char* memory, char* out);

}  // namespace ptspec::strided
