#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "reference/pickle/opcodes.h"
#include "reference/support/blob.h"

namespace ptspec::pickle {

// One opcode with its argument. The views last until the scanner's next call.
struct Instruction {
  Op op = Op::STOP;
  uint64_t offset = 0;      // Of the opcode, in the scanned blob.
  uint64_t end = 0;         // Just past the argument.
  int64_t number = 0;       // An integer argument; the bits of a BINFLOAT.
  std::string_view bytes;   // A payload; a line without its newline; the first of two lines.
  std::string_view second;  // The second of two lines.
};

// Splits a pickle into instructions without interpreting them. It reads the blob as it goes, since
// in a legacy file only the STOP opcode tells where the pickle ends and gigabytes of data begin.
class Scanner {
 public:
  // A payload can be most of the file. With Head, an instruction has only its first kHead bytes.
  enum class Payloads : bool { Whole, Head };
  static constexpr uint64_t kHead = uint64_t{64} * 1024;

  explicit Scanner(const Blob& source, uint64_t start = 0, Payloads payloads = Payloads::Whole);

  // Throws for an unknown opcode, and when the bytes run out.
  const Instruction& next();
  const Instruction& current() const { return current_; }  // What next() last gave.

  // The payload of the last instruction, or at most `length` bytes of it, however long it is.
  std::string payload(const Instruction& last, uint64_t from = 0,
                      uint64_t length = UINT64_MAX) const;

  uint64_t position() const { return position_; }
  uint64_t remaining() const { return size_ - position_; }

 private:
  void require(uint64_t count) const;
  void refill(uint64_t count);
  std::string_view peek(uint64_t count);
  std::string_view take(uint64_t count);
  std::string_view take_lines(int count);
  void take_payload(Instruction& instruction, int64_t length);
  template <size_t Width>
  int64_t take_number();
  void read_argument(Argument argument, Instruction& instruction);

  const Blob& source_;
  Payloads payloads_;
  uint64_t size_;
  uint64_t start_;
  uint64_t position_;
  Instruction current_;
  std::string window_;
  uint64_t window_start_;
};

}  // namespace ptspec::pickle
