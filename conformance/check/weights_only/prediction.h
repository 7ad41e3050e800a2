#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reference/support/error.h"

namespace ptspec::rules {

// What torch.load of 2.14 does with a file, given map_location="cpu".
struct Prediction {
  // The first error of the default load, which is weights-only.
  std::optional<Finding> refusal;
  // All that add_safe_globals has to be given, spelt as torch spells it, in the order of need.
  std::vector<std::string> allow;
  std::optional<uint64_t> first_global_offset;
  // What the default load refuses whatever is allowed, one of each kind.
  std::vector<Finding> obstacles;
  // Why the load fails with weights_only=False too.
  std::optional<Finding> failure;
  // Why it gives other values than the file holds, and no error.
  std::optional<Finding> wrong_values;

  bool loads_if_allowed = false;
};

}  // namespace ptspec::rules
