#include "conformance/runner/causes/stream_traits.h"

#include "conformance/trace/opcodes.h"

namespace ptspec::runner {

using pickle::Op;
using trace::is_put;

void StreamTraits::follow(const pickle::Instruction& now) {
  follow_frames(now);
  follow_memo(now);
  if (is_put(now.op) || now.op == Op::FRAME) return;
  follow_marks(now.op);
  last_ = now.op;
}

void StreamTraits::follow_marks(Op op) {
  using enum Op;
  note(last_ == MARK && (trace::pops_to_mark(op) || op == POP), "a MARK with nothing above it");
}

void StreamTraits::follow_frames(const pickle::Instruction& now) {
  note(first_frame_end_ && now.offset >= *first_frame_end_, "opcodes after the first frame");
  if (now.op == Op::FRAME && !first_frame_end_)
    first_frame_end_ = now.end + static_cast<uint64_t>(now.number);
}

void StreamTraits::follow_memo(const pickle::Instruction& now) {
  note((now.op == Op::BINPUT || now.op == Op::LONG_BINPUT) && now.number != puts_,
       "memo indices that do not count up from 0");
  puts_ = now.op == Op::STOP ? 0 : puts_ + (is_put(now.op) ? 1 : 0);
}

void StreamTraits::note(bool holds, const char* phrase) {
  if (holds) traits_.insert({Trait::Kind::Argument, phrase});
}

}  // namespace ptspec::runner
