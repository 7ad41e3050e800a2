#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "conformance/check/departures.h"
#include "conformance/trace/locate.h"
#include "conformance/trace/opcodes.h"
#include "reference/pickle/scanner.h"
#include "reference/support/text.h"

namespace ptspec::rules {
namespace {

using pickle::Instruction;
using pickle::Op;
using trace::is_put;
using trace::pops_to_mark;

bool is_among(Op op, std::initializer_list<Op> ops) { return std::ranges::count(ops, op) != 0; }

bool is_get(Op op) { return trace::is_get(op) || op == Op::DUP; }

// The rule that tells a writer when to use the opcode.
std::string_view rule_of_opcode(Op op) {
  using enum Op;
  if (is_get(op) || is_put(op)) return "pickle.memo";
  if (is_among(op, {INT, LONG, BININT, BININT1, BININT2, LONG1, LONG4, NEWTRUE, NEWFALSE}))
    return "pickle.int";
  if (is_among(op, {FLOAT, BINFLOAT})) return "pickle.float";
  if (is_among(op, {STRING, BINSTRING, SHORT_BINSTRING})) return "pickle.python2";
  if (is_among(op, {UNICODE, BINUNICODE, SHORT_BINUNICODE, BINUNICODE8})) return "pickle.str";
  if (is_among(op, {BINBYTES, SHORT_BINBYTES, BINBYTES8, BYTEARRAY8, READONLY_BUFFER}))
    return "pickle.bytes";
  if (is_among(op, {GLOBAL, STACK_GLOBAL, EXT1, EXT2, EXT4})) return "pickle.global";
  if (is_among(op, {APPEND, APPENDS, SETITEM, SETITEMS, ADDITEMS})) return "pickle.batching";
  if (is_among(op, {REDUCE, NEWOBJ, NEWOBJ_EX, INST, OBJ})) return "pickle.reduce";
  if (is_among(op, {POP, POP_MARK})) return "pickle.stack";
  if (op == PROTO) return "pickle.protocol";
  if (op == FRAME) return "pickle.frame";
  if (op == BUILD) return "pickle.build";
  return op == STOP ? "pickle.stop" : "pickle.containers";
}

// For two instructions of one sort that say different things, which only torch's own objects do.
std::string_view rule_of_content(const Instruction& ours) {
  if (ours.op == Op::GLOBAL) {
    if (ours.second.ends_with("Storage")) return "storage.class";
    return ours.second.starts_with("_rebuild") ? "tensor.arguments" : "pickle.global";
  }
  const bool digits = ours.bytes.find_first_not_of("0123456789") == std::string_view::npos;
  return digits ? "storage.keys" : "tensor.arguments";
}

std::string show_instruction(const Instruction& instruction) {
  using enum pickle::Argument;
  const pickle::Opcode& opcode = pickle::opcode(instruction.op);
  if (opcode.argument == None) return std::string(opcode.name);
  if (opcode.argument == F64) {
    return fmt::format("{} {}", opcode.name, std::bit_cast<double>(instruction.number));
  }
  if (opcode.argument == TwoLines) {
    return fmt::format("{} {} {}", opcode.name, repr(instruction.bytes), repr(instruction.second));
  }
  if (instruction.bytes.empty()) return fmt::format("{} {}", opcode.name, instruction.number);
  return fmt::format("{} {}", opcode.name, repr(instruction.bytes, 40));
}

// A pickle less its frames, whose lengths would differ ahead of the true cause.
class Unframed {
 public:
  explicit Unframed(const Blob& pickle) : scanner_(pickle, 0, pickle::Scanner::Payloads::Head) {}

  const Instruction& next() {
    now_ = scanner_.next();
    while (now_.op == Op::FRAME) now_ = scanner_.next();
    return now_;
  }

  // What the current instruction is for: a MARK is known by the opcode that ends it.
  Op purpose() {
    for (size_t open = now_.op == Op::MARK ? 1 : 0; open > 0 && next().op != Op::STOP;) {
      if (now_.op == Op::MARK) ++open;
      if (pops_to_mark(now_.op)) --open;
    }
    return now_.op;
  }

  uint64_t remaining() const { return scanner_.remaining(); }

 private:
  pickle::Scanner scanner_;
  Instruction now_;
};

bool same_instruction(const Instruction& a, const Instruction& b) {
  return a.op == b.op && a.number == b.number && a.bytes == b.bytes && a.second == b.second;
}

std::string_view rule_between(const Instruction& ours, const Instruction& theirs, bool in_tensor) {
  const std::string_view our_rule = rule_of_opcode(ours.op);
  const std::string_view their_rule = rule_of_opcode(theirs.op);
  if (ours.op == Op::PROTO || is_put(ours.op)) return our_rule;
  if (is_put(theirs.op) || theirs.op == Op::DUP) return their_rule;
  // Another sort of object altogether: the loader has taken it for what torch would have written.
  const bool in_place_of = their_rule == "pickle.containers" || their_rule == "pickle.global";
  if (in_tensor && in_place_of && theirs.op != ours.op && !is_get(ours.op))
    return "tensor.arguments";
  if (is_get(ours.op) != is_get(theirs.op)) return "pickle.identity";
  if (ours.op == theirs.op && (ours.op == Op::GLOBAL || our_rule == "pickle.str")) {
    return rule_of_content(ours);
  }
  return their_rule;
}

// Python 2 numbers the memo otherwise too, so its first departure does not give it away.
std::optional<uint64_t> first_python2_string(const Blob& blob, int pickles) {
  for (pickle::Scanner scanner(blob, 0, pickle::Scanner::Payloads::Head); pickles > 0;) {
    const Instruction now = scanner.next();
    if (is_among(now.op, {Op::STRING, Op::BINSTRING, Op::SHORT_BINSTRING})) return now.offset;
    if (now.op == Op::STOP) --pickles;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Finding> pickle_departure(const ExpectedFile& expected, const LoadReport& report) {
  const auto place = [&](uint64_t offset) -> std::optional<uint64_t> {
    if (!report.pickle_file_offset) return std::nullopt;
    return *report.pickle_file_offset - report.pickle_start + offset;
  };
  const BlobPtr& canonical = expected.pickle();
  const std::optional<uint64_t> parting = trace::first_differing_offset(*canonical, *report.pickle);
  if (!parting) return std::nullopt;
  if (*parting == canonical->size()) {
    if (!report.archive) return std::nullopt;  // The storages follow.
    return Finding{"pickle.stop", "bytes follow the STOP opcode", {place(*parting)}};
  }

  if (const auto offset = first_python2_string(*report.pickle, report.archive ? 1 : 4)) {
    return Finding{
        "pickle.python2",
        "the pickle has strings as Python 2 wrote them, and only Python 3's bytes are canonical",
        {place(*offset)},
        "the file is sound; `ptspec rewrite` writes it as Python 3 does",
        ""};
  }
  Unframed ours(*canonical);
  Unframed theirs(*report.pickle);
  for (int stops = 0; ours.remaining() > 0;) {
    const Instruction& our = ours.next();
    const Instruction& their = theirs.next();
    if (same_instruction(our, their)) {
      stops += our.op == Op::STOP ? 1 : 0;
      continue;
    }
    Finding finding{std::string(rule_between(our, their, expected.in_tensor_at(our.offset))),
                    fmt::format("the pickle has {} where torch writes {}", show_instruction(their),
                                show_instruction(our)),
                    {place(their.offset), expected.path_at(our.offset)}};
    if (!is_put(our.op) && !is_put(their.op) && (our.op == Op::MARK || their.op == Op::MARK)) {
      finding.rule = rule_of_opcode((their.op == Op::MARK ? theirs : ours).purpose());
    }
    if (!report.archive && stops != 3) finding.rule = stops < 3 ? "legacy.header" : "legacy.keys";
    return finding;
  }
  return Finding{"pickle.frame", "the frames are not those that torch writes", {place(*parting)}};
}

}  // namespace ptspec::rules
