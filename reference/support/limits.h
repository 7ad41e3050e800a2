#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "reference/support/error.h"

// What one file may cost, unless the caller says otherwise. Each limit lies well above what real
// checkpoints need.
namespace ptspec::limits {

inline constexpr uint64_t kMiB = uint64_t{1} << 20U;

// Objects inside objects. Python 3.13 saves a chain of 3,000 instances, each with its dict.
inline constexpr size_t kNesting = 64'000;
inline constexpr uint64_t kPickleBytes = 20'480 * kMiB;
// Values that a small file may make or push, and that any file may. A tensor takes about 30.
inline constexpr uint64_t kObjects = 16'000'000;
inline constexpr uint64_t kMostObjects = 400'000'000;
inline constexpr uint64_t kRecords = 12'000'000;
// Archives around a checkpoint. A .tar.gz is two.
inline constexpr size_t kWrappers = 4;
inline constexpr size_t kRank = 1'024;
// Digits of an integer written in decimal; CPython has the same limit.
inline constexpr size_t kDecimalDigits = 4'300;

// The others grow with the input, so that a small file stays cheap and a large one is not refused.

constexpr uint64_t past_first_mib(uint64_t bytes) { return bytes - std::min(bytes, kMiB); }

// Values of one pickle. One that is not compressed spends at least a byte on each.
constexpr uint64_t objects(uint64_t file_bytes) {
  return std::min(kObjects + 4 * std::min(past_first_mib(file_bytes), kMostObjects), kMostObjects);
}
// All records after inflating.
constexpr uint64_t inflated_bytes(uint64_t file_bytes) { return 256 * kMiB + 100 * file_bytes; }
// Path elements in the list of tensors. Sharing gives a graph more paths than it has objects.
constexpr uint64_t path_steps(uint64_t objects) { return 1'000'000 + 16 * objects; }
// Logical bytes of all tensors. Zero and overlapping strides give more of them than are stored.
// An attention mask is expanded some hundred times. That goes by the file, which does not inflate.
constexpr uint64_t expanded_bytes(uint64_t stored_bytes, uint64_t file_bytes = 0) {
  const uint64_t in_file = file_bytes != 0 && file_bytes < stored_bytes ? file_bytes : stored_bytes;
  return 256 * kMiB + (stored_bytes - in_file) + 64 * in_file + 4'096 * past_first_mib(file_bytes);
}

}  // namespace ptspec::limits

namespace ptspec {

// The caller's own limits. One that is absent keeps its default from above.
struct Limits {
  // Stands for no limit, and leaves room to multiply.
  static constexpr uint64_t kNone = uint64_t{1} << 56U;

  std::optional<uint64_t> nesting = {};
  std::optional<uint64_t> pickle_bytes = {};
  std::optional<uint64_t> values = {};
  std::optional<uint64_t> records = {};
  std::optional<uint64_t> wrappers = {};
  std::optional<uint64_t> rank = {};
  std::optional<uint64_t> digits = {};
  std::optional<uint64_t> inflated_bytes = {};
  std::optional<uint64_t> paths = {};
  std::optional<uint64_t> expanded_bytes = {};

  // For a program that has an option of its own: the advice of a refusal, from the member's name.
  std::string (*how_to_raise)(std::string_view name) = nullptr;
};

// Puts limits in force for all that this thread does while it lives.
class LimitScope {
 public:
  explicit LimitScope(const Limits& limits);
  ~LimitScope();
  LimitScope(const LimitScope&) = delete;
  LimitScope& operator=(const LimitScope&) = delete;

  static const Limits& current();

 private:
  Limits outer_;
};

// One member of Limits.
struct Limit {
  std::string_view name;
  std::optional<uint64_t> Limits::* member;

  // The value in force.
  uint64_t value_or(uint64_t by_default) const;
  // The error for input that is past it.
  Error passed(std::string cause, Place place = {}) const;
};

inline constexpr Limit kNestingLimit{"nesting", &Limits::nesting};
inline constexpr Limit kPickleLimit{"pickle_bytes", &Limits::pickle_bytes};
inline constexpr Limit kValueLimit{"values", &Limits::values};
inline constexpr Limit kRecordLimit{"records", &Limits::records};
inline constexpr Limit kWrapperLimit{"wrappers", &Limits::wrappers};
inline constexpr Limit kRankLimit{"rank", &Limits::rank};
inline constexpr Limit kDigitLimit{"digits", &Limits::digits};
inline constexpr Limit kInflationLimit{"inflated_bytes", &Limits::inflated_bytes};
inline constexpr Limit kPathLimit{"paths", &Limits::paths};
inline constexpr Limit kExpansionLimit{"expanded_bytes", &Limits::expanded_bytes};
inline constexpr std::array kEveryLimit = {
    kNestingLimit, kPickleLimit, kValueLimit,     kRecordLimit, kWrapperLimit,
    kRankLimit,    kDigitLimit,  kInflationLimit, kPathLimit,   kExpansionLimit};

inline uint64_t most_nesting() { return kNestingLimit.value_or(limits::kNesting); }
inline uint64_t most_rank() { return kRankLimit.value_or(limits::kRank); }

// Counts a pickle's values, and work that a few of its bytes can ask for again and again.
class Budget {
 public:
  explicit Budget(uint64_t file_bytes = 0);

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
void check_pickle_size(uint64_t bytes, Place place = {});
void check_record_count(uint64_t count);
void check_rank(size_t rank);
void check_inflated(uint64_t bytes, uint64_t file_bytes);

// Counts one level of a recursive walk while it lives. It throws past the limit on nesting, and
// before that if the thread's stack is about to run out.
class NestingGuard {
 public:
  explicit NestingGuard(size_t& depth) : depth_(depth) {
    if (depth_ >= kShallow) check(depth_);
    ++depth_;
  }
  ~NestingGuard() { --depth_; }
  NestingGuard(const NestingGuard&) = delete;
  NestingGuard& operator=(const NestingGuard&) = delete;

  // Throws unless there is room for a level below this many.
  static void check(size_t depth);

  // The lowest address of this thread's stack, which only the system can tell.
  static void set_stack_end(const void* end);

 private:
  static constexpr size_t kShallow = 16;

  size_t& depth_;
};

}  // namespace ptspec
