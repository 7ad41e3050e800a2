#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "conformance/random/features.h"
#include "reference/torch/checkpoint.h"

// Random checkpoints for `ptspec explore`. None of this needs torch.
namespace ptspec::random {

// Number `index` of the series that `seed` names; the same on every machine. It has at least one
// strided tensor, and needs no tag outside `allowed`. Early ones are small. Throws Error::usage if
// `allowed` leaves nothing to make.
Checkpoint random_checkpoint(uint64_t seed, uint64_t index, const Features& allowed);

// A checkpoint within `allowed` that still `fails`, and that no single further step makes simpler.
// Gives the best so far after `most_tries` calls of `fails`.
Checkpoint shrink(Checkpoint failing, const Features& allowed,
                  const std::function<bool(const Checkpoint&)>& fails, size_t most_tries = 2'000);

// A program that builds a generated checkpoint with real torch, as `value`, and saves it to `file`.
std::string to_python(const Checkpoint& checkpoint, std::string_view file);

}  // namespace ptspec::random
