#include "reference/support/limits.h"

#include <fmt/format.h>

#include <utility>

namespace ptspec {
namespace {

// For the work of one level, and for throwing.
constexpr uintptr_t kSpareStackBytes = uintptr_t{48} << 10U;
// A Ref has 32 bits, and some values take more than one.
constexpr uint64_t kCountableValues = uint64_t{1} << 31U;

thread_local constinit Limits limits_in_force;
thread_local const void* stack_end = nullptr;

uintptr_t stack_position() {
#ifdef __GNUC__  // A sanitizer moves variables off the stack.
  return reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
#else
  const char here = 0;
  return reinterpret_cast<uintptr_t>(&here);
#endif
}

}  // namespace

LimitScope::LimitScope(const Limits& limits) : outer_(std::exchange(limits_in_force, limits)) {}
LimitScope::~LimitScope() { limits_in_force = outer_; }
const Limits& LimitScope::current() { return limits_in_force; }

uint64_t Limit::value_or(uint64_t by_default) const {
  const std::optional<uint64_t>& own = limits_in_force.*member;
  return own ? std::min(*own, Limits::kNone) : by_default;
}

Error Limit::passed(std::string cause, Place place) const {
  const auto how_to_raise = limits_in_force.how_to_raise;
  Error error = Error::limit(std::move(cause), std::move(place));
  error.set_advice(how_to_raise != nullptr ? how_to_raise(name)
                                           : fmt::format("raise it with Limits::{}", name));
  return error;
}

Budget::Budget(uint64_t file_bytes)
    : limit_(std::min(kValueLimit.value_or(limits::objects(file_bytes)), kCountableValues)) {}

void Budget::refuse() const {
  throw kValueLimit.passed(fmt::format("the pickle is past the limit of {} values", limit_));
}

void check_pickle_size(uint64_t bytes, Place place) {
  const uint64_t most = kPickleLimit.value_or(limits::kPickleBytes);
  if (bytes <= most) return;
  throw kPickleLimit.passed(fmt::format("the pickle is past the limit of {} bytes", most),
                            std::move(place));
}

void check_record_count(uint64_t count) {
  const uint64_t most = kRecordLimit.value_or(limits::kRecords);
  if (count <= most) return;
  throw kRecordLimit.passed(fmt::format("there are more records than the limit of {}", most));
}

void check_rank(size_t rank) {
  if (rank <= most_rank()) return;
  throw kRankLimit.passed(
      fmt::format("the tensor's rank of {} is past the limit of {}", rank, most_rank()));
}

void check_inflated(uint64_t bytes, uint64_t file_bytes) {
  const uint64_t most = kInflationLimit.value_or(limits::inflated_bytes(file_bytes));
  if (bytes <= most) return;
  throw kInflationLimit.passed(fmt::format(
      "the contents inflate past the limit of {} bytes for a file of {}", most, file_bytes));
}

void NestingGuard::set_stack_end(const void* end) { stack_end = end; }

void NestingGuard::check(size_t depth) {
  if (depth >= most_nesting()) {
    throw kNestingLimit.passed(
        fmt::format("objects are nested past the limit of {} levels", most_nesting()));
  }
  // On a stack that is not the thread's own, such as a fiber's, the difference is huge.
  if (stack_position() - reinterpret_cast<uintptr_t>(stack_end) >= kSpareStackBytes) return;
  throw Error::limit(fmt::format(
      "objects are nested past the limit of {} levels that this thread's stack has room for; "
      "give it a larger one, as with ulimit -s",
      depth));
}

}  // namespace ptspec
