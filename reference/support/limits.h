#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

// What one file may cost. Each limit lies well above what real checkpoints need.
namespace ptspec::limits {

inline constexpr uint64_t kMiB = uint64_t{1} << 20U;

// Objects inside objects. Python 3.13 saves a chain of 3,000 instances, each with its dict.
inline constexpr size_t kNesting = 7'000;
// The pickle is the one part of a file that is held in memory.
inline constexpr uint64_t kPickleBytes = 2'048 * kMiB;
// Values that a small file may make or push, and that any file may. A tensor takes about 30.
inline constexpr uint64_t kObjects = 16'000'000;
inline constexpr uint64_t kMostObjects = 400'000'000;
inline constexpr uint64_t kRecords = 10'000'000;
// Archives around a checkpoint. A .tar.gz is two.
inline constexpr size_t kWrappers = 4;
inline constexpr size_t kRank = 1'024;
// Digits of an integer written in decimal; CPython has the same limit.
inline constexpr size_t kDecimalDigits = 4'300;

// The others grow with the input, so that a small file stays cheap and a large one is not refused.

constexpr uint64_t past_first_mib(uint64_t bytes) { return bytes - std::min(bytes, kMiB); }

// Values of one pickle. One that is not compressed spends at least a byte on each.
constexpr uint64_t objects(uint64_t file_bytes) {
  return std::min(kObjects + 4 * past_first_mib(file_bytes), kMostObjects);
}
// All records after inflating.
constexpr uint64_t inflated_bytes(uint64_t file_bytes) { return 256 * kMiB + 100 * file_bytes; }
// Path elements in the list of tensors. Sharing gives a graph more paths than it has objects.
constexpr uint64_t path_steps(uint64_t objects) { return 1'000'000 + 16 * objects; }
// Logical bytes of all tensors. Zero and overlapping strides give more of them than are stored.
// An attention mask is expanded some hundred times. That goes by the file, which does not inflate.
constexpr uint64_t expanded_bytes(uint64_t stored_bytes, uint64_t file_bytes = 0) {
  return 256 * kMiB + 64 * stored_bytes + 4'096 * past_first_mib(file_bytes);
}

}  // namespace ptspec::limits

namespace ptspec {

// Counts a pickle's values, and work that a few of its bytes can ask for again and again.
class Budget {
 public:
  explicit Budget(uint64_t limit = limits::kObjects) : limit_(limit) {}

  // Throws past the limit.
  void spend(uint64_t cost) {
    spent_ += cost;
    if (spent_ > limit_) refuse();
  }

 private:
  [[noreturn]] void refuse() const;

  uint64_t limit_;
  uint64_t spent_ = 0;
};

// Each throws past its limit.
void check_record_count(uint64_t count);
void check_inflated(uint64_t bytes, uint64_t file_bytes);

// Counts one level of a recursive walk while it lives. It throws past limits::kNesting, and before
// that if the thread's stack is about to run out.
class NestingGuard {
 public:
  explicit NestingGuard(size_t& depth) : depth_(depth) {
    if (depth_ >= kShallow) check(depth_);
    ++depth_;
  }
  ~NestingGuard() { --depth_; }
  NestingGuard(const NestingGuard&) = delete;
  NestingGuard& operator=(const NestingGuard&) = delete;

  [[noreturn]] static void refuse();

  // The lowest address of this thread's stack, which only the system can tell.
  static void set_stack_end(const void* end);

 private:
  static constexpr size_t kShallow = 16;

  static void check(size_t depth);

  size_t& depth_;
};

}  // namespace ptspec
