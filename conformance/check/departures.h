#pragma once

#include <optional>
#include <vector>

#include "conformance/check/outline.h"
#include "reference/load.h"

// Which rules for writers a valid file departs from.
namespace ptspec::rules {

// For a file that saves_as() denies. Adds to `findings`, which has those of the load, so that there
// is at least one, and no rule twice.
void find_departures(const Checkpoint& checkpoint, const Blob& file, const LoadReport& report,
                     std::vector<Finding>& findings);

// The first instruction that is not the canonical one. After it the memo indices drift apart, so
// there is no telling a second.
std::optional<Finding> pickle_departure(const Outline& outline, const LoadReport& report);

}  // namespace ptspec::rules
