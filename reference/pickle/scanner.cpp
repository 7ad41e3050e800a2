#include "reference/pickle/scanner.h"

#include <fmt/format.h>

#include <algorithm>

#include "reference/support/endian.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"

namespace ptspec::pickle {

Scanner::Scanner(const Blob& source, uint64_t start)
    : source_(source),
      size_(source.size()),
      start_(std::min(start, size_)),
      position_(start_),
      instruction_start_(start_),
      window_start_(start_) {}

Instruction Scanner::next() {
  instruction_start_ = position_;
  const auto code = static_cast<uint8_t>(take(1)[0]);
  const Opcode* found = find_opcode(code);
  if (found == nullptr) {
    throw Error::invalid("pickle.opcode", fmt::format("byte 0x{:02x} is not a pickle opcode", code),
                         {instruction_start_});
  }
  Instruction instruction{.op = found->op, .offset = instruction_start_};
  read_argument(found->argument, instruction);
  instruction.end = position_;
  return instruction;
}

void Scanner::read_argument(Argument argument, Instruction& instruction) {
  using enum Argument;
  if (argument == None) return;
  if (argument == Line || argument == TwoLines) {
    const std::string_view lines = take_lines(argument == Line ? 1 : 2);
    instruction.bytes = lines.substr(0, lines.find('\n'));
    if (argument == TwoLines) instruction.second = lines.substr(instruction.bytes.size() + 1);
    return;
  }
  const std::string_view field = take(width(argument));
  const uint64_t number = argument == F64
                              ? from_little_endian(std::string(field.rbegin(), field.rend()))
                              : from_little_endian(field);
  const bool is_signed = argument == I32 || argument == BytesI32;
  instruction.number = is_signed ? static_cast<int32_t>(number) : static_cast<int64_t>(number);
  if (argument == BytesU8 || argument == BytesU32 || argument == BytesI32 || argument == BytesU64) {
    if (is_signed && instruction.number < 0) {
      throw Error::invalid("pickle.opcode", "the length is negative", {instruction_start_});
    }
    instruction.bytes = take(static_cast<uint64_t>(instruction.number));
  }
}

// A length comes from the file, so it is held against the file's size before anything is allocated.
void Scanner::refill(uint64_t count) {
  if (count > remaining()) {
    throw Error::invalid("pickle.stop",
                         position_ == instruction_start_
                             ? "the pickle ends with no STOP opcode"
                             : "the pickle ends inside the argument of this opcode",
                         {instruction_start_});
  }
  check_pickle_size(position_ + count - start_, {instruction_start_});
  constexpr uint64_t kReadAhead = uint64_t{64} * 1024;
  window_.resize(std::min(std::max(count, kReadAhead), remaining()));
  window_start_ = position_;
  source_.read(position_, window_);
}

inline std::string_view Scanner::peek(uint64_t count) {
  if (count > window_start_ + window_.size() - position_) refill(count);
  return {window_.data() + (position_ - window_start_), count};
}

inline std::string_view Scanner::take(uint64_t count) {
  const std::string_view bytes = peek(count);
  position_ += count;
  return bytes;
}

// Without the last newline.
std::string_view Scanner::take_lines(int count) {
  size_t length = 0;
  for (uint64_t look = 64; count > 0; look *= 2) {
    // Once all that remains has been searched, asking for one byte more reports the cut.
    const std::string_view ahead =
        peek(std::max(std::min(look, remaining()), uint64_t{length} + 1));
    while (count > 0 && length < ahead.size()) count -= ahead[length++] == '\n' ? 1 : 0;
  }
  return take(length).substr(0, length - 1);
}

}  // namespace ptspec::pickle
