#include "conformance/random/choices.h"

namespace ptspec::random {

uint64_t Choices::bits() {
  if (bytes_) return take_bytes(UINT64_MAX);
  // SplitMix64. Its state is one word, so a generator for each storage costs nothing to start.
  uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
  mixed = (mixed ^ (mixed >> 30U)) * 0xBF58476D1CE4E5B9;
  mixed = (mixed ^ (mixed >> 27U)) * 0x94D049BB133111EB;
  return mixed ^ (mixed >> 31U);
}

uint64_t Choices::below(uint64_t bound) {
  return (bytes_ ? take_bytes(bound - 1) : bits()) % bound;
}

int64_t Choices::between(int64_t low, int64_t high) {
  return low + static_cast<int64_t>(below(static_cast<uint64_t>(high - low) + 1));
}

// As few bytes as `largest` needs, so that one changed byte changes one decision.
uint64_t Choices::take_bytes(uint64_t largest) {
  uint64_t value = 0;
  for (; largest != 0 && !bytes_->empty(); largest >>= 8U) {
    value = value << 8U | bytes_->front();
    bytes_ = bytes_->subspan(1);
  }
  return value;
}

}  // namespace ptspec::random
