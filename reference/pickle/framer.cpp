#include "reference/pickle/framer.h"

#include "reference/support/endian.h"
#include "reference/support/text.h"

namespace ptspec::pickle {
namespace {

constexpr size_t kFrameSizeMin = 4;

std::string opcode_with_length(Op op, uint64_t length) {
  return static_cast<char>(op) + little_endian(length, width(opcode(op).argument));
}

Write opcode_write(Op op, std::string_view bytes, std::optional<uint32_t> memo = {}) {
  return {bytes, opcode(op).name, memo, WriteKind::Opcode};
}

}  // namespace

void Framer::start_framing() {
  commit_frame(true);
  framing_ = true;
}

// Without framing the same buffer only saves calls to the sink.
void Framer::flush() {
  if (framing_ && frame_.size() >= kFrameSizeMin) {
    write_unframed(opcode_write(Op::FRAME, opcode_with_length(Op::FRAME, frame_.size())));
  }
  sink_.write(frame_.bytes());
  frame_.clear();
  replay();
}

void Framer::write(Op op, uint64_t number) {
  const size_t start = frame_.size();
  append(op, number);
  if (observer_ != nullptr) wrote(opcode_write(op, frame_.bytes().substr(start)));
}

void Framer::write_memo(Op op, uint32_t idx) {
  const size_t start = frame_.size();
  append(op, idx);
  if (observer_ != nullptr) wrote(opcode_write(op, frame_.bytes().substr(start), idx));
}

void Framer::write(Op op, std::string_view bytes) {
  const bool is_payload = width(opcode(op).argument) != 0;
  if (is_payload && bytes.size() >= kFrameSizeTarget) {
    start_large(op, bytes.size());
    return write_unframed({bytes, "data", {}, WriteKind::Data});
  }
  const size_t start = frame_.size();
  append(op, bytes.size());
  frame_.append(bytes);
  if (observer_ != nullptr) wrote(opcode_write(op, frame_.bytes().substr(start)));
}

void Framer::write_latin1(Op op, std::string_view bytes, uint64_t size) {
  if (size < kFrameSizeTarget) return write(op, latin1_to_utf8(bytes));
  start_large(op, size);
  for (size_t at = 0; at < bytes.size(); at += Blob::kChunk) {
    write_unframed({latin1_to_utf8(bytes.substr(at, Blob::kChunk)), "data", {}, WriteKind::Data});
  }
}

inline void Framer::append(Op op, uint64_t number) {
  const Argument argument = opcode(op).argument;
  frame_.append_little_endian(static_cast<uint8_t>(op), 1);
  frame_.append_little_endian(argument == Argument::F64 ? byte_swapped(number) : number,
                              width(argument));
}

// A large payload lies between two frames.
void Framer::start_large(Op op, uint64_t size) {
  commit_frame(true);
  write_unframed(opcode_write(op, opcode_with_length(op, size)));
}

void Framer::write_unframed(const Write& write) {
  sink_.write(write.bytes);
  if (observer_ != nullptr) observer_->wrote(write);
}

void Framer::enter(const Step& step) {
  if (held_.empty()) return observer_->enter(step);
  held_.push_back({true, std::string(step.name), std::string(step.detail), std::string(step.edge),
                   step.object});
}

void Framer::leave() noexcept {
  if (held_.empty()) return observer_->leave();
  ++held_.back().leaves_after;
}

void Framer::wrote(const Write& write) {
  if (!framing_) return observer_->wrote(write);
  held_.push_back({false, std::string(write.field), std::string(write.bytes), "", write.memo});
}

void Framer::replay() {
  for (const Event& event : held_) {
    if (event.is_step) {
      observer_->enter({event.name, event.text, event.edge, StepKind::Other, event.number});
    } else {
      observer_->wrote({event.text, event.name, event.number, WriteKind::Opcode});
    }
    for (size_t i = 0; i < event.leaves_after; ++i) observer_->leave();
  }
  held_.clear();
}

}  // namespace ptspec::pickle
