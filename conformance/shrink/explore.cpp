#include "conformance/shrink/explore.h"

#include <algorithm>

#include "conformance/random/generate.h"
#include "conformance/shrink/simplify.h"
#include "reference/support/error.h"
#include "reference/torch/tensors.h"

namespace ptspec::random {
namespace {

constexpr int kAttempts = 2'000;
constexpr uint64_t kLargestSize = 30;

bool is_within(const Checkpoint& checkpoint, const Features& allowed) {
  if (!std::ranges::includes(allowed, features_of(checkpoint))) return false;
  try {
    const std::vector<FoundTensor> rows = list_tensors(checkpoint.graph, checkpoint.root);
    return !rows.empty() && rows.size() <= 1'000;
  } catch (const Error&) {
    return false;  // Sharing gave it too many paths to list.
  }
}

}  // namespace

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

Checkpoint shrink(Checkpoint failing, const Features& allowed,
                  const std::function<bool(const Checkpoint&)>& fails, size_t most_tries) {
  std::vector<Simplification> steps = simplifications(failing);
  // After a success the search goes on from the same place in the new list, since the steps before
  // it have just been in vain. It ends when a whole round is.
  size_t next = 0;
  for (size_t in_vain = 0; in_vain < steps.size() && most_tries > 0;) {
    next %= steps.size();
    Checkpoint simpler = failing;
    steps[next](simpler);
    const bool tried = is_within(simpler, allowed);
    most_tries -= tried ? 1 : 0;
    if (tried && fails(simpler)) {
      failing = std::move(simpler);
      const size_t before = std::exchange(steps, simplifications(failing)).size();
      next = steps.size() * 2 < before ? 0 : next;
      in_vain = 0;
    } else {
      ++next;
      ++in_vain;
    }
  }
  return failing;
}

}  // namespace ptspec::random
