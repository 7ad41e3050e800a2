// Other opcodes than torch's pickler chooses, for the same values.

#include "conformance/shrink/encoding.h"
#include "reference/pickle/scanner.h"
#include "reference/support/endian.h"

namespace ptspec::shrink {
namespace {

using pickle::Instruction;
using pickle::Op;

constexpr int64_t kByteValues = 256;

std::string spelled(Op op, uint64_t number, std::string_view payload = {}) {
  return static_cast<char>(op) + little_endian(number, width(pickle::opcode(op).argument)) +
         std::string(payload);
}

std::string with_payload(Op op, std::string_view payload) {
  return spelled(op, payload.size(), payload);
}

// Empty to keep the instruction as it is.
std::string respelled(const Instruction& now, const Encoding& encoding) {
  using enum Op;
  const Op long_op = encoding.has(Quirk::Long4) ? LONG4 : LONG1;
  const auto memo_access = [&](Op narrow, Op wide) {
    const int64_t index = now.number + (encoding.has(Quirk::MemoFromOne) ? 1 : 0);
    const bool fits = index < kByteValues && !encoding.has(Quirk::LongMemoIndices);
    return spelled(fits ? narrow : wide, index);
  };
  switch (now.op) {
    case BINPUT:
    case LONG_BINPUT:
      return memo_access(BINPUT, LONG_BINPUT);
    case BINGET:
    case LONG_BINGET:
      return memo_access(BINGET, LONG_BINGET);
    case BININT1:
    case BININT2:
    case BININT:
      if (encoding.has(Quirk::IntsAsLongs))
        return with_payload(long_op, little_endian(now.number, 4));
      return encoding.has(Quirk::WideInts) ? spelled(BININT, now.number) : "";
    case LONG1:
      return with_payload(long_op, now.bytes);
    case SHORT_BINUNICODE:
    case BINUNICODE:
      if (encoding.has(Quirk::Python2Strings)) {
        return with_payload(std::ssize(now.bytes) < kByteValues ? SHORT_BINSTRING : BINSTRING,
                            now.bytes);
      }
      return encoding.has(Quirk::Lengths8) ? with_payload(BINUNICODE8, now.bytes) : "";
    case SHORT_BINBYTES:
    case BINBYTES:
      return encoding.has(Quirk::Lengths8) ? with_payload(BINBYTES8, now.bytes) : "";
    default:
      return "";
  }
}

// The lengths of its frames no longer hold, so a pickle that had any gets one.
std::string respelled_pickle(pickle::Scanner& scanner, const Blob& source, Encoding encoding) {
  std::string head;
  std::string body;
  bool framed = false;
  for (Instruction now{.op = Op::PROTO}; now.op != Op::STOP;) {
    now = scanner.next();
    framed = framed || now.op == Op::FRAME;
    if (now.op == Op::MEMOIZE) encoding.quirks.erase(Quirk::MemoFromOne);
    if (now.op == Op::FRAME) continue;
    const std::string other = respelled(now, encoding);
    (now.op == Op::PROTO ? head : body) +=
        other.empty() ? source.read(now.offset, now.end - now.offset) : other;
  }
  return head + (framed ? with_payload(Op::FRAME, body) : body);
}

}  // namespace

void detect_spelling(const LoadReport& report, Encoding& encoding) {
  using enum Op;
  pickle::Scanner scanner(*report.pickle, report.pickle_start);
  bool has_put = false;
  for (Instruction now{.op = PROTO}; now.op != STOP;) {
    now = scanner.next();
    const Op op = now.op;
    const bool puts = op == BINPUT || op == LONG_BINPUT;
    encoding.note_if(Quirk::MemoFromOne, puts && !has_put && now.number == 1);
    has_put = has_put || puts || op == MEMOIZE;
    encoding.note_if(Quirk::Python2Strings, op == SHORT_BINSTRING || op == BINSTRING);
    encoding.note_if(Quirk::LongMemoIndices,
                     (op == LONG_BINPUT || op == LONG_BINGET) && now.number < kByteValues);
    encoding.note_if(Quirk::WideInts, op == BININT && now.number >= 0 && now.number <= UINT16_MAX);
    encoding.note_if(Quirk::IntsAsLongs, (op == LONG1 || op == LONG4) && now.bytes.size() <= 4);
    encoding.note_if(Quirk::Long4, op == LONG4 && std::ssize(now.bytes) < kByteValues);
    encoding.note_if(Quirk::Lengths8, op == BINUNICODE8 || op == BINBYTES8);
  }
}

std::string with_spelling(std::string pickles, int count, const Encoding& encoding) {
  if (encoding.quirks.lower_bound(Quirk::Python2Strings) == encoding.quirks.end()) return pickles;
  const BlobPtr source = memory_blob(std::move(pickles));
  pickle::Scanner scanner(*source);
  std::string result;
  for (int i = 0; i < count; ++i) result += respelled_pickle(scanner, *source, encoding);
  return result + source->read(scanner.position(), scanner.remaining());
}

}  // namespace ptspec::shrink
