#include "conformance/trace/opcodes.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "reference/object/integer.h"
#include "reference/pickle/scanner.h"
#include "reference/support/endian.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::trace {
namespace {

using pickle::Argument;
using pickle::Instruction;
using pickle::Op;

bool is_memo_opcode(Op op) { return is_put(op) || is_get(op); }

std::string long_text(std::string_view bytes) {
  constexpr size_t kLongest = 32;
  if (bytes.size() > kLongest) return "";
  Graph graph;
  return to_decimal(graph, decode_long(graph, bytes));
}

// A memo index is left out, since a row has a place of its own for it.
std::string instruction_text(const Instruction& instruction) {
  if (is_memo_opcode(instruction.op)) return "";
  if (instruction.op == Op::LONG1 || instruction.op == Op::LONG4)
    return long_text(instruction.bytes);
  switch (pickle::opcode(instruction.op).argument) {
    case Argument::None:
      return "";
    case Argument::F64:
      return fmt::format("{}", std::bit_cast<double>(instruction.number));
    case Argument::U8:
    case Argument::U16:
    case Argument::U32:
    case Argument::U64:
    case Argument::I32:
      return std::to_string(instruction.number);
    case Argument::TwoLines:
      return repr(instruction.bytes) + " " + repr(instruction.second);
    default:
      return repr(instruction.bytes);
  }
}

// Lists one pickle. It keeps the stack's marks and the size of the memo, and interprets no more.
class OpcodeLister {
 public:
  OpcodeLister(const Pickles& pickles, const RowConsumer& consume)
      : pickles_(pickles), consume_(consume) {}

  void list(const Instruction& instruction) {
    const Op op = instruction.op;
    if (closes_mark(op) && marks_ > 0) --marks_;
    const uint64_t size = instruction.end - instruction.offset;
    consume_({.depth = 1 + marks_,
              .offset = pickles_.file_offset.value_or(0) + instruction.offset,
              .name = std::string(pickle::opcode(op).name),
              .detail = instruction_text(instruction),
              .size = size,
              .bytes = head(instruction.offset, std::min<uint64_t>(size, kRowBytes)),
              .memo = memo_index(instruction),
              .fetches = is_get(op)});
    if (op == Op::MARK) ++marks_;
  }

 private:
  static bool closes_mark(Op op) {
    return op == Op::POP_MARK || op == Op::TUPLE || op == Op::LIST || op == Op::DICT ||
           op == Op::APPENDS || op == Op::SETITEMS || op == Op::ADDITEMS || op == Op::FROZENSET ||
           op == Op::INST || op == Op::OBJ;
  }

  std::optional<uint32_t> memo_index(const Instruction& instruction) {
    const Op op = instruction.op;
    if (!is_memo_opcode(op)) return std::nullopt;
    auto index = static_cast<uint32_t>(op == Op::MEMOIZE ? puts_ : instruction.number);
    const std::string_view line = instruction.bytes;
    if (op == Op::PUT || op == Op::GET)
      std::from_chars(line.data(), line.data() + line.size(), index);
    if (!is_get(op)) ++puts_;
    return index;
  }

  // One read of the blob serves many opcodes.
  std::string head(uint64_t offset, size_t length) {
    if (offset + length > window_start_ + window_.size()) {
      window_start_ = offset;
      window_ = pickles_.blob->read(
          offset, std::min<uint64_t>(Blob::kChunk, pickles_.blob->size() - offset));
    }
    return window_.substr(offset - window_start_, length);
  }

  const Pickles& pickles_;
  const RowConsumer& consume_;
  size_t marks_ = 0;
  int64_t puts_ = 0;
  std::string window_;
  uint64_t window_start_ = 0;
};

// The load has reported the fault already, or an earlier one.
std::optional<Instruction> next_readable(pickle::Scanner& scanner) try {
  return scanner.next();
} catch (const Error& error) {
  if (error.kind() == Error::Kind::Io) throw;
  return std::nullopt;
}

}  // namespace

bool is_get(Op op) { return op == Op::GET || op == Op::BINGET || op == Op::LONG_BINGET; }

bool is_put(Op op) {
  return op == Op::PUT || op == Op::BINPUT || op == Op::LONG_BINPUT || op == Op::MEMOIZE;
}

bool pops_to_mark(Op op) {
  using enum Op;
  constexpr Op kAll[] = {TUPLE,    LIST,      DICT, APPENDS, SETITEMS,
                         ADDITEMS, FROZENSET, INST, OBJ,     POP_MARK};
  return std::ranges::count(kAll, op) != 0;
}

void list_opcodes(const Pickles& pickles, uint64_t last, const RowConsumer& consume) {
  const uint64_t base = pickles.file_offset.value_or(0);
  pickle::Scanner scanner(*pickles.blob, pickles.start);
  for (size_t number = 1; number <= pickles.count && scanner.remaining() > 0; ++number) {
    consume({.offset = base + scanner.position(),
             .name = "pickle",
             .detail = pickles.count > 1 ? std::to_string(number) : ""});
    OpcodeLister lister(pickles, consume);
    for (bool stopped = false; !stopped;) {
      const auto instruction = next_readable(scanner);
      if (!instruction) return;
      lister.list(*instruction);
      if (base + instruction->end > last) return;
      stopped = instruction->op == Op::STOP;
    }
  }
}

std::string argument_text(std::string_view bytes) {
  if (bytes.size() == 1 || is_memo_opcode(static_cast<Op>(bytes[0]))) return "";
  const BlobPtr blob = memory_blob(std::string(bytes));
  pickle::Scanner scanner(*blob);
  if (const auto instruction = next_readable(scanner)) return instruction_text(*instruction);
  // A long payload follows in a write of its own.
  return fmt::format("of {} bytes", from_little_endian(bytes.substr(1)));
}

}  // namespace ptspec::trace
