#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "conformance/runner/causes/traits.h"
#include "conformance/runner/judge/message.h"

// The files that a reader gets right, as evidence against the traits that might make it fail.
namespace ptspec::runner {

// With fewer, some trait or other is missing from them all by chance.
inline constexpr size_t kManyPasses = 20;

// A trigger stands in for an experiment if it fails this many times for each time that it passes.
inline constexpr size_t kTrustedOdds = 4;

// Files to read, and files to refuse, are counted apart.
struct Tally {
  size_t valid = 0;
  size_t invalid = 0;

  size_t total() const { return valid + invalid; }
  Tally operator+(const Tally& other) const {
    return {valid + other.valid, invalid + other.invalid};
  }
};

// The one or two traits that best tell some failing files from the passing ones.
struct Trigger {
  Traits traits;      // Empty if the failures have none in common.
  size_t passes = 0;  // Of files of the same sorts that have them too.
  // How much is left unexplained: the information, in nats, that picks the failures from among all
  // the files with these traits. It is least for one trait that never passes.
  double cost = 0;
};

class Evidence {
 public:
  // A valid file that was read right, or an invalid one that was refused though its control is
  // read.
  void add_pass(const Traits& traits, bool invalid);

  // The words with which an invalid file was refused.
  void add_refusal(const Traits& traits, const Wording& wording);

  // Whether the reader has many messages, and gives this one for no invalid file but those that
  // have one of these sets of traits.
  bool is_said_only_of(const Wording& wording, const std::vector<Traits>& subjects) const;

  Tally passes_with(const Traits& traits) const;

  Trigger best_trigger(const Traits& candidates, const Tally& failures) const;

 private:
  using Bits = std::vector<uint64_t>;  // One for each passing file.

  const Bits& files_with(const Trait& trait) const;
  Tally count(const Bits& a, const Bits& b) const;

  size_t size_ = 0;
  Bits all_;
  Bits invalid_;
  std::map<Trait, Bits> files_;
  std::vector<std::pair<Traits, Wording>> refusals_;
};

}  // namespace ptspec::runner
