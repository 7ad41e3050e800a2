#pragma once

#include <string>

#include "reference/load.h"

namespace ptspec::rules {

// Why the storages of a valid file cannot be used where they lie. Empty if they can.
std::string why_not_mappable(const Checkpoint& checkpoint, const LoadReport& report);

}  // namespace ptspec::rules
