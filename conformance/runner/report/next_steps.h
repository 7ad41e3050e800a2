#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "conformance/runner/report/report.h"

// What a maintainer should do about a run, in order.
namespace ptspec::runner {

struct NextStep {
  std::string heading;
  std::vector<std::string> items;
  std::string option;  // To paste into the command line; may be empty.
};

// The silent bugs, the crashes, the lacks by what each would win, and the declaration of the rest.
// Empty if there is no failure outside the baseline.
std::vector<NextStep> next_steps(const Report& report);

}  // namespace ptspec::runner
