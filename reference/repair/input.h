#pragma once

#include <optional>
#include <vector>

#include "reference/repair/repair_log.h"
#include "reference/support/blob.h"
#include "reference/support/error.h"
#include "reference/zip/archive.h"

namespace ptspec {

// The container of a checkpoint, out of whatever it came in.
struct Input {
  std::optional<Archive> archive;  // Present for the ZIP container.
  BlobPtr legacy;                  // Otherwise the file, which starts with the legacy magic number.
  std::vector<Finding> findings;   // What was repaired, and what departs from the rules harmlessly.
};

}  // namespace ptspec
