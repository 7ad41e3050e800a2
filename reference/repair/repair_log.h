#pragma once

#include <vector>

#include "reference/support/error.h"

namespace ptspec {

// Whether to read what torch.load refuses although all the data is there: a re-zip by Finder, a
// checkpoint inside a gzip, tar or ZIP file, an unzipped folder.
enum class Repair : bool { No, Yes };

// What the steps of a repair have found so far.
struct RepairLog {
  Repair allowed = Repair::No;
  std::vector<Finding> findings;

  // A fault that torch.load refuses although no data is lost. Returns only if it is to be repaired.
  void repair(Finding fault);
};

}  // namespace ptspec
