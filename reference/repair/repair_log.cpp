#include "reference/repair/repair_log.h"

#include <fmt/format.h>

#include <utility>

#include "reference/support/limits.h"

namespace ptspec {

RepairLog::RepairLog(Repair repair, uint64_t file_bytes)
    : repair_(repair), file_bytes_(file_bytes) {}

void RepairLog::repair(Finding fault) {
  if (repair_ == Repair::Yes) return note(std::move(fault));
  fault.message +=
      "; if no data is missing, `ptspec rewrite` makes a file of it that torch.load reads";
  throw Error(Error::Kind::Invalid, std::move(fault));
}

void RepairLog::check_inflated(uint64_t bytes) const {
  const uint64_t most = limits::inflated_bytes(file_bytes_);
  if (bytes <= most) return;
  throw Error::limit(fmt::format("the contents inflate past the limit of {} bytes for a file of {}",
                                 most, file_bytes_));
}

void check_record_count(uint64_t count) {
  if (count <= limits::kRecords) return;
  throw Error::limit(fmt::format("there are more records than the limit of {}", limits::kRecords));
}

Error truncated_file(const std::string& where, uint64_t offset) {
  return Error::invalid("file.complete",
                        "the file is truncated: " + where +
                            "; a download, copy or save was cut short, so fetch or save it again",
                        {.offset = offset});
}

}  // namespace ptspec
