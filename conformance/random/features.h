#pragma once

#include <set>
#include <string>

#include "reference/torch/checkpoint.h"

namespace ptspec::random {

// Tags from the corpus's vocabulary: "float32", "strided", "legacy".
using Features = std::set<std::string, std::less<>>;

// The tags that random_checkpoint() can reach.
const Features& explorable_features();

// The tags that a generated checkpoint needs of an implementation.
Features features_of(const Checkpoint& checkpoint);

}  // namespace ptspec::random
