#pragma once

#include <optional>
#include <string>

#include "conformance/features/features.h"
#include "reference/torch/checkpoint.h"
#include "reference/torch/tensors.h"

namespace ptspec::runner {

// One of `among` that the tensor at `path` has, or a container on the way to it. What merely lies
// beside it does not count, so a declared skip never excuses the loss of a plain neighbour.
std::optional<std::string> feature_on_path(const Checkpoint& checkpoint, const Path& path,
                                           const tags::Features& among);

}  // namespace ptspec::runner
