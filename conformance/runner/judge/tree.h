#pragma once

#include <optional>
#include <string>

#include "conformance/runner/judge/outcome.h"
#include "reference/torch/checkpoint.h"

namespace ptspec::runner {

// Holds the plain values and the containers in a reader's {"tree": ...} line against `expected`.
Outcome judge_tree(const Checkpoint& expected, const std::optional<std::string>& line);

}  // namespace ptspec::runner
