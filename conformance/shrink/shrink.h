#pragma once

#include <cstddef>
#include <functional>

#include "conformance/random/features.h"
#include "reference/torch/checkpoint.h"

namespace ptspec::shrink {

// A checkpoint within `allowed` that still `fails`, and that no single further step makes simpler.
// Gives the best so far after `most_tries` calls of `fails`.
Checkpoint shrink(Checkpoint failing, const random::Features& allowed,
                  const std::function<bool(const Checkpoint&)>& fails, size_t most_tries = 2'000);

}  // namespace ptspec::shrink
