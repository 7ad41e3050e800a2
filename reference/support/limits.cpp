#include "reference/support/limits.h"

#include <fmt/format.h>

#include "reference/support/error.h"

namespace ptspec {
namespace {

// For the work of one level, and for throwing.
constexpr uintptr_t kSpareStackBytes = uintptr_t{48} << 10U;

thread_local const void* stack_end = nullptr;

}  // namespace

void Budget::refuse() const {
  throw Error::limit(fmt::format("the pickle is past the limit of {} values", limit_));
}

void check_record_count(uint64_t count) {
  if (count <= limits::kRecords) return;
  throw Error::limit(fmt::format("there are more records than the limit of {}", limits::kRecords));
}

void check_inflated(uint64_t bytes, uint64_t file_bytes) {
  const uint64_t most = limits::inflated_bytes(file_bytes);
  if (bytes <= most) return;
  throw Error::limit(fmt::format("the contents inflate past the limit of {} bytes for a file of {}",
                                 most, file_bytes));
}

void NestingGuard::set_stack_end(const void* end) { stack_end = end; }

void NestingGuard::check(size_t depth) {
  if (depth >= limits::kNesting) refuse();
  // On a stack that is not the thread's own, such as a fiber's, the difference is huge.
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (here - reinterpret_cast<uintptr_t>(stack_end) >= kSpareStackBytes) return;
  throw Error::limit(fmt::format(
      "objects are nested past the limit of {} levels that this thread's stack has room for; "
      "give it a larger one, as with ulimit -s",
      depth));
}

void NestingGuard::refuse() {
  throw Error::limit("objects are nested past the limit of " + std::to_string(limits::kNesting) +
                     " levels");
}

}  // namespace ptspec
