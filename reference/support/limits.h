#pragma once

#include <cstddef>
#include <cstdint>

// What one file may cost. Each limit lies well above what real checkpoints need.
namespace ptspec::limits {

inline constexpr uint64_t kMiB = uint64_t{1} << 20U;

// Objects inside objects. Python's default recursion limit is 1,000.
inline constexpr size_t kNesting = 2'000;
// The pickle is the one part of a file that is held in memory.
inline constexpr uint64_t kPickleBytes = 2'048 * kMiB;
// Values that a pickle makes or pushes. A tensor takes about 20.
inline constexpr uint64_t kObjects = 16'000'000;
inline constexpr uint64_t kRecords = 1'000'000;
// Archives around a checkpoint. A .tar.gz is two.
inline constexpr size_t kWrappers = 4;
inline constexpr size_t kRank = 1'024;
// Digits of an integer written in decimal; CPython has the same limit.
inline constexpr size_t kDecimalDigits = 4'300;

// The others grow with the input, so that a small file stays cheap and a large one is not refused.

// All records after inflating.
constexpr uint64_t inflated_bytes(uint64_t file_bytes) { return 256 * kMiB + 100 * file_bytes; }
// Path elements in the list of tensors. Sharing gives a graph more paths than it has objects.
constexpr uint64_t path_steps(uint64_t objects) { return 1'000'000 + 16 * objects; }
// Logical bytes of all tensors. Zero and overlapping strides give more of them than are stored.
// An attention mask is expanded some hundred times. That goes by the file, which does not inflate.
constexpr uint64_t expanded_bytes(uint64_t stored_bytes, uint64_t file_bytes = 0) {
  return 256 * kMiB + 64 * stored_bytes + (file_bytes > kMiB ? 4'096 * (file_bytes - kMiB) : 0);
}

}  // namespace ptspec::limits

namespace ptspec {

// Throws the error for a pickle past limits::kObjects.
[[noreturn]] void refuse_objects();

// Each throws past its limit.
void check_record_count(uint64_t count);
void check_inflated(uint64_t bytes, uint64_t file_bytes);

// Counts one level of a recursive walk while it lives, and throws past limits::kNesting.
class NestingGuard {
 public:
  explicit NestingGuard(size_t& depth) : depth_(depth) {
    if (depth_ >= limits::kNesting) refuse();
    ++depth_;
  }
  ~NestingGuard() { --depth_; }
  NestingGuard(const NestingGuard&) = delete;
  NestingGuard& operator=(const NestingGuard&) = delete;

  [[noreturn]] static void refuse();

 private:
  size_t& depth_;
};

}  // namespace ptspec
