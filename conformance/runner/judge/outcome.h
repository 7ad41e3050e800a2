#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conformance/runner/verdict.h"

namespace ptspec::runner {

// Other mistakes often give the answer of a loose one by chance.
enum class Fit : bool { Close, Loose };

// A known way to go wrong.
struct Mistake {
  std::string name;       // "ignores-strides"
  std::string diagnosis;  // "this is what ignoring strides gives"
  std::string rule;       // Empty for a mistake in the adapter.
  Fit fit = Fit::Close;
};

// What came of one case.
struct Outcome {
  Verdict verdict = Verdict::Pass;
  std::string cause;   // One line, the same for like failures.
  std::string detail;  // Where this one differs.
  // Each mistake that gives exactly this answer, the likeliest first.
  std::vector<Mistake> mistakes;
  std::string advice;          // How to mend the adapter, when the fault lies there.
  std::string message;         // The adapter's own words.
  std::optional<Level> level;  // What a written file reached.
};

}  // namespace ptspec::runner
