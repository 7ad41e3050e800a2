#include "conformance/random/series.h"

#include <algorithm>

#include "conformance/random/generate.h"
#include "reference/support/error.h"
#include "reference/torch/tensors.h"

namespace ptspec::random {
namespace {

constexpr int kAttempts = 2'000;
constexpr uint64_t kLargestSize = 30;

}  // namespace

bool is_within(const Checkpoint& checkpoint, const Features& allowed) {
  if (!std::ranges::includes(allowed, features_of(checkpoint))) return false;
  try {
    const std::vector<FoundTensor> rows = list_tensors(checkpoint.graph, checkpoint.root);
    return !rows.empty() && rows.size() <= 1'000;
  } catch (const Error&) {
    return false;  // Sharing gave it too many paths to list.
  }
}

Checkpoint random_checkpoint(uint64_t seed, uint64_t index, const Features& allowed) {
  Plan plan{.size = static_cast<int>(1 + std::min(index / 2, kLargestSize))};
  std::ranges::set_intersection(allowed, explorable_features(),
                                std::inserter(plan.allowed, plan.allowed.end()));
  Choices choices(Choices(Choices(seed).bits() + index).bits());
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Checkpoint checkpoint = generate(choices, plan);
    if (is_within(checkpoint, plan.allowed)) return checkpoint;
  }
  throw Error::usage("the features allow no checkpoint that holds a tensor");
}

}  // namespace ptspec::random
