#pragma once

#include "conformance/runner/causes/experiments.h"
#include "conformance/runner/report/report.h"
#include "conformance/runner/suite.h"

namespace ptspec::runner {

enum class Reduce : bool { No, Yes };

// Marks the passes that prove nothing, and gives each failure its cause. The budget goes first to
// the controls that were not among the chosen cases, and then, if asked, to reducing failures.
void explain(const Implementation& implementation, const Suite& suite, const Budget& budget,
             Reduce reduce, Report& report);

}  // namespace ptspec::runner
