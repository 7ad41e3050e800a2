#pragma once

#include <nlohmann/json_fwd.hpp>

#include "conformance/runner/judge/outcome.h"
#include "reference/torch/checkpoint.h"

namespace ptspec::runner {

// Holds the plain values and the containers in a reader's {"tree": ...} line against `expected`.
Outcome judge_tree(const Checkpoint& expected, const nlohmann::json* line);

}  // namespace ptspec::runner
