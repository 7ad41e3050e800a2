#pragma once

#include <cstdint>

#include "conformance/random/features.h"
#include "reference/torch/checkpoint.h"

// Seeded series of random checkpoints. None of this needs torch.
namespace ptspec::random {

// Number `index` of the series that `seed` names; the same on every machine. Early ones are small.
// Throws Error::usage if `allowed` leaves nothing to make.
Checkpoint random_checkpoint(uint64_t seed, uint64_t index, const Features& allowed);

// What holds for each of them: it has a strided tensor, and needs no tag outside `allowed`.
bool is_within(const Checkpoint& checkpoint, const Features& allowed);

}  // namespace ptspec::random
