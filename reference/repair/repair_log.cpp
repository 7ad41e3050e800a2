#include "reference/repair/repair_log.h"

#include <utility>

namespace ptspec {

void RepairLog::repair(Finding fault) {
  if (allowed == Repair::Yes) return findings.push_back(std::move(fault));
  fault.advice = "if no data is missing, `ptspec rewrite` makes a file of it that torch.load reads";
  fault.rewrite_with = "";
  throw Error(Error::Kind::Invalid, std::move(fault));
}

}  // namespace ptspec
