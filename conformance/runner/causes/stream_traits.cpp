#include "conformance/runner/causes/stream_traits.h"

#include <algorithm>

namespace ptspec::runner {

using pickle::Op;

bool is_put(Op op) {
  return op == Op::PUT || op == Op::BINPUT || op == Op::LONG_BINPUT || op == Op::MEMOIZE;
}

bool is_get(Op op) { return op == Op::GET || op == Op::BINGET || op == Op::LONG_BINGET; }

void StreamTraits::follow(const pickle::Instruction& now) {
  follow_frames(now);
  follow_memo(now);
  if (is_put(now.op) || now.op == Op::FRAME) return;
  follow_batches(now.op);
  last_ = now.op;
}

void StreamTraits::follow_batches(Op op) {
  using enum Op;
  if (op == MARK) return before_marks_.push_back(last_);
  constexpr Op kEnds[] = {TUPLE,    LIST,      DICT, APPENDS, SETITEMS,
                          ADDITEMS, FROZENSET, INST, OBJ,     POP_MARK};
  const bool ends_one = std::ranges::count(kEnds, op) != 0 || (op == POP && last_ == MARK);
  if (!ends_one || before_marks_.empty()) return;
  const Op before = before_marks_.back();
  before_marks_.pop_back();
  note(last_ == MARK, "a MARK with nothing above it");
  note(op == APPENDS && (before == APPENDS || before == APPEND || is_get(before)),
       "an APPENDS to a list that has items already");
  note(op == SETITEMS && (before == SETITEMS || before == SETITEM || is_get(before)),
       "a SETITEMS on a mapping that has items already");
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
