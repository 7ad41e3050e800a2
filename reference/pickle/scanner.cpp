#include "reference/pickle/scanner.h"

#include <fmt/format.h>

#include <algorithm>

#include "reference/support/endian.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"

namespace ptspec::pickle {

namespace {

void split_lines(std::string_view lines, Instruction& instruction) {
  instruction.bytes = lines.substr(0, lines.find('\n'));
  instruction.second = lines.substr(instruction.bytes.size() + 1);
}

int64_t natural(int32_t length, const Instruction& instruction) {
  if (length >= 0) return length;
  throw Error::invalid("pickle.opcode", "the length is negative", {instruction.offset});
}

}  // namespace

Scanner::Scanner(const Blob& source, uint64_t start, Payloads payloads)
    : source_(source),
      payloads_(payloads),
      size_(source.size()),
      start_(std::min(start, size_)),
      position_(start_),
      window_start_(start_) {}

const Instruction& Scanner::next() {
  current_ = {.offset = position_};
  const auto code = static_cast<uint8_t>(take(1)[0]);
  const Opcode* found = find_opcode(code);
  if (found == nullptr) {
    throw Error::invalid("pickle.opcode", fmt::format("byte 0x{:02x} is not a pickle opcode", code),
                         {current_.offset});
  }
  current_.op = found->op;
  read_argument(found->argument, current_);
  current_.end = position_;
  return current_;
}

std::string Scanner::payload(const Instruction& last, uint64_t from, uint64_t length) const {
  const auto size = static_cast<uint64_t>(last.number);
  if (last.bytes.size() == size) return std::string(last.bytes.substr(from, length));
  return source_.read(last.end - size + from, std::min(length, size - from));
}

template <size_t Width>
inline int64_t Scanner::take_number() {
  return static_cast<int64_t>(from_little_endian(take(Width)));
}

inline void Scanner::read_argument(Argument argument, Instruction& instruction) {
  switch (argument) {
      // clang-format off
    case Argument::None:     break;
    case Argument::U8:       instruction.number = take_number<1>(); break;
    case Argument::U16:      instruction.number = take_number<2>(); break;
    case Argument::U32:      instruction.number = take_number<4>(); break;
    case Argument::U64:      instruction.number = take_number<8>(); break;
    case Argument::I32:      instruction.number = static_cast<int32_t>(take_number<4>()); break;
    case Argument::F64:      instruction.number = byte_swapped(take_number<8>()); break;
    case Argument::Line:     instruction.bytes = take_lines(1); break;
    case Argument::TwoLines: split_lines(take_lines(2), instruction); break;
    case Argument::BytesU8:  take_payload(instruction, take_number<1>()); break;
    case Argument::BytesU32: take_payload(instruction, take_number<4>()); break;
    case Argument::BytesU64: take_payload(instruction, take_number<8>()); break;
    case Argument::BytesI32:
      take_payload(instruction, natural(static_cast<int32_t>(take_number<4>()), instruction));
      // clang-format on
  }
}

void Scanner::take_payload(Instruction& instruction, int64_t length) {
  instruction.number = length;
  const auto size = static_cast<uint64_t>(length);
  if (size > kHead) require(size);
  instruction.bytes = peek(payloads_ == Payloads::Head ? std::min(size, kHead) : size);
  position_ += size;
}

// A length comes from the file, so it is held against the file's size before anything is allocated.
void Scanner::require(uint64_t count) const {
  if (count > remaining()) {
    throw Error::invalid("pickle.stop",
                         position_ == current_.offset
                             ? "the pickle ends with no STOP opcode"
                             : "the pickle ends inside the argument of this opcode",
                         {current_.offset});
  }
  check_pickle_size(position_ + count - start_, {current_.offset});
}

void Scanner::refill(uint64_t count) {
  require(count);
  constexpr uint64_t kReadAhead = uint64_t{64} * 1024;
  window_.resize(std::min(std::max(count, kReadAhead), remaining()));
  window_start_ = position_;
  source_.read(position_, window_);
}

inline std::string_view Scanner::peek(uint64_t count) {
  if (position_ + count > window_start_ + window_.size()) refill(count);
  return {window_.data() + (position_ - window_start_), static_cast<size_t>(count)};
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
