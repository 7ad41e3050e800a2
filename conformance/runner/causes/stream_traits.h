#pragma once

#include <cstdint>
#include <optional>

#include "conformance/runner/causes/traits.h"
#include "reference/pickle/scanner.h"

namespace ptspec::runner {

// The traits that lie in the order of a pickle's opcodes: its marks, frames and memo indices. It
// does not run the pickle, which may be damaged.
class StreamTraits {
 public:
  explicit StreamTraits(Traits& traits) : traits_(traits) {}

  void follow(const pickle::Instruction& now);

 private:
  void follow_marks(pickle::Op op);
  void follow_frames(const pickle::Instruction& now);
  void follow_memo(const pickle::Instruction& now);
  void note(bool holds, const char* phrase);

  Traits& traits_;
  pickle::Op last_ = pickle::Op::STOP;  // Of those that act on the stack.
  std::optional<uint64_t> first_frame_end_;
  int64_t puts_ = 0;
};

}  // namespace ptspec::runner
