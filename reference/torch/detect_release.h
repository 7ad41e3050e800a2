#pragma once

#include <algorithm>

#include "reference/object/graph.h"
#include "reference/pickle/history.h"
#include "reference/torch/release.h"

// Which releases of torch could have written a file. No value depends on it.
namespace ptspec {

class ReleaseEvidence {
 public:
  void at_least(Version torch) { oldest_ = std::max(oldest_, torch); }
  void at_most(Version torch) { newest_ = std::min(newest_, torch); }
  void with(Feature feature) { at_least(since(feature)); }
  void without(Feature feature) { at_most(last_without(feature)); }
  void note(Feature feature, bool present) { present ? with(feature) : without(feature); }

  // If the oldest is the later of the two, torch did not write the file.
  Version oldest() const { return oldest_; }
  Version newest() const { return newest_; }

  // The newest that fits; or else the release that can hold the most.
  Version release() const { return oldest_ <= newest_ ? newest_ : kNewestTorch; }

 private:
  Version oldest_ = kOldestTorch;
  Version newest_ = kNewestTorch;
};

// What a pickle shows. It must look at the calls before rebuild() makes tensors of them.
ReleaseEvidence detect_release(const Graph& graph, const pickle::History& history);

}  // namespace ptspec
