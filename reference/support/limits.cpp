#include "reference/support/limits.h"

#include <fmt/format.h>

#include "reference/support/error.h"

namespace ptspec {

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

void NestingGuard::refuse() {
  throw Error::limit("objects are nested past the limit of " + std::to_string(limits::kNesting) +
                     " levels");
}

}  // namespace ptspec
