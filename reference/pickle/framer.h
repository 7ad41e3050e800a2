#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reference/pickle/opcodes.h"
#include "reference/support/buffer.h"
#include "reference/support/observer.h"
#include "reference/support/sink.h"

namespace ptspec::pickle {

// Encodes opcodes and, from protocol 4, gathers them into frames.
//
// A frame's header comes before its bytes but is known only after them. So the steps and writes
// inside a frame reach the observer through the framer, which holds them back until then.
class Framer final : private Observer {
 public:
  Framer(Sink& sink, Observer* observer) : sink_(sink), observer_(observer) {}

  Observer* observer() { return observer_ == nullptr ? nullptr : this; }

  void start_framing();
  void commit_frame(bool force = false) {
    if (force || frame_.size() >= kFrameSizeTarget) flush();
  }

  void write(Op op, uint64_t number = 0);
  // A put or a get. The observer learns the index, even where the opcode does not hold it.
  void write_memo(Op op, uint32_t idx);
  // `bytes` is a payload, which gets its length, or the opcode's lines with their newlines.
  void write(Op op, std::string_view bytes);
  // The payload is latin1_to_utf8(bytes), which has `size` bytes and is made piece by piece.
  void write_latin1(Op op, std::string_view bytes, uint64_t size);

 private:
  static constexpr size_t kFrameSizeTarget = size_t{64} * 1024;

  struct Event {
    bool is_step = false;
    std::string name, text, edge;
    std::optional<uint32_t> number;  // A step's object, or a write's memo index.
    size_t leaves_after = 0;
  };

  void enter(const Step& step) override;
  void leave() noexcept override;
  void wrote(const Write& write) override;
  void replay();

  void flush();
  void append(Op op, uint64_t number);
  void start_large(Op op, uint64_t size);
  void write_unframed(const Write& write);

  Sink& sink_;
  Observer* observer_;
  bool framing_ = false;
  Buffer frame_;
  std::vector<Event> held_;
};

}  // namespace ptspec::pickle
