#pragma once

#include "conformance/features/features.h"
#include "reference/torch/checkpoint.h"

namespace ptspec::random {

using tags::Features;

// The tags that random_checkpoint() can reach.
const Features& explorable_features();

inline Features features_of(const Checkpoint& checkpoint) {
  return tags::of_checkpoint(checkpoint);
}

}  // namespace ptspec::random
