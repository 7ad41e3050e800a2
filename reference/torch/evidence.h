#pragma once

#include <algorithm>

#include "reference/torch/release.h"

namespace ptspec {

// The releases that could have written what has been read so far.
class ReleaseEvidence {
 public:
  void at_least(Version torch) { oldest_ = std::max(oldest_, torch); }
  void with(Feature feature) { at_least(since(feature)); }
  void without(Feature feature) { newest_ = std::min(newest_, last_without(feature)); }
  void note(Feature feature, bool present) { present ? with(feature) : without(feature); }

  // The newest of them. If there is none, torch did not write the file, and the answer is the
  // release that can hold the most.
  Version release() const { return oldest_ <= newest_ ? newest_ : kNewestTorch; }

 private:
  Version oldest_ = kOldestTorch;
  Version newest_ = kNewestTorch;
};

}  // namespace ptspec
