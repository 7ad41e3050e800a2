#include "reference/pickle/dialect_detector.h"

#include <algorithm>

#include "reference/pickle/python2_names.h"

namespace ptspec::pickle {
namespace {

// The object `depth` below the top; absent if there is none.
Ref below_top(const Stack& stack, size_t depth) {
  return depth < stack.all().size() ? stack.all()[stack.all().size() - 1 - depth] : Ref{};
}

// GLOBAL ends a name at a newline, and Python 2 could read only ASCII there.
int protocol_to_spell(std::string_view name) {
  if (name.find('\n') != std::string_view::npos) return 4;
  return std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; }) ? 1 : 3;
}

}  // namespace

void adjust(Dialect& dialect, const DialectEvidence& evidence) {
  dialect.protocol = std::max(dialect.protocol, evidence.needed_protocol);
  dialect.flavour = std::max(dialect.flavour, evidence.flavour);
  if (evidence.inline_getattr) dialect.python = std::max(dialect.python, kInlineGetattrSince);
  if (evidence.unmemoised_bytearray && dialect.protocol >= 5) dialect.python = {3, 9};
}

void DialectDetector::before(const Instruction& instruction, const Stack& stack) {
  if (instruction.op == Op::FRAME) return;
  after_previous(instruction.op, stack);
  previous_ = instruction.op;
  switch (instruction.op) {
    case Op::PROTO:
      evidence_.protocol = std::max(1, static_cast<int>(instruction.number));
      return need(evidence_.protocol);
    case Op::STRING:
    case Op::BINSTRING:
    case Op::SHORT_BINSTRING:
      evidence_.python2 = true;
      return;
    case Op::APPEND:
      return note_lone_item(stack, 1);
    case Op::SETITEM:
      return note_lone_item(stack, 2);
    case Op::SETITEMS:
      return note_batch(stack, 2);
    case Op::ADDITEMS:
      return note_batch(stack, 1);
    case Op::BUILD:
      return note_state(below_top(stack, 1), below_top(stack, 0));
    case Op::TUPLE2:  // The arguments of a state_setter, if that is what they are.
      if (below_top(stack, 1) != below_top(stack, 3)) return;
      return note_state(below_top(stack, 1), below_top(stack, 0));
    default:
      return;
  }
}

// Two picklers give themselves away by leaving out a put.
void DialectDetector::after_previous(Op op, const Stack& stack) {
  if (previous_ != Op::BYTEARRAY8 && previous_ != Op::GLOBAL) return;
  if (op == Op::MEMOIZE || op == Op::BINPUT || op == Op::LONG_BINPUT || op == Op::PUT) return;
  if (previous_ == Op::BYTEARRAY8) {
    evidence_.unmemoised_bytearray = true;
    return need(Flavour::Python);
  }
  const auto& global = graph_.get<Global>(stack.top());
  if (dill_leaves_unmemoised(global.module, global.name)) need(Flavour::Dill);
}

// Only pickle.py follows full batches of a true list or dict with an item that has no MARK.
void DialectDetector::note_lone_item(const Stack& stack, size_t width) {
  const Ref target = below_top(stack, width);
  const auto* list = graph_.get_if<List>(target);
  const auto* dict = graph_.get_if<Dict>(target);
  const size_t size = list ? list->items.size() : dict ? dict->entries.size() : 0;
  if (size != 0 && size % kBatchSize == 0) need(Flavour::Python);
  ending_full_.erase(target);
}

// Only pickle.py ends a true dict or set with a full batch.
void DialectDetector::note_batch(const Stack& stack, size_t width) {
  const Ref target = below_top(stack, stack.size());
  if (stack.size() == width * kBatchSize && graph_.get_if<Object>(target) == nullptr) {
    ending_full_.insert(target);
  } else {
    ending_full_.erase(target);
  }
}

// See Pickler::save_reduce: only pickle.py gives an object the same state twice.
void DialectDetector::note_state(Ref object, Ref state) {
  const auto* instance = graph_.get_if<Object>(object);
  if (instance != nullptr && instance->state == state) need(Flavour::Python);
}

DialectEvidence DialectDetector::finish(const History& history) {
  if (!ending_full_.empty()) need(Flavour::Python);
  for (const Ref global : graph_.globals()) {
    if (global.id >= first_) note_global(graph_.get<Global>(global));
  }
  for (const History::Call& call : history.calls()) note_call(graph_.get<Object>(call.object));
  return evidence_;
}

void DialectDetector::note_global(const Global& global) {
  if (global.extension_code != 0) return need(2);
  need(std::max(protocol_to_spell(global.module), protocol_to_spell(global.name)));
  const GlobalName name{global.module, global.name};
  if (to_python3(to_python2(name)) != name) need(3);  // As Python 2 spells it, it is another.
  // Below protocol 4, only a Python that writes getattr inline keeps a dotted name as one global.
  evidence_.inline_getattr |= evidence_.protocol < 4 && global.name.find('.') != std::string::npos;
}

void DialectDetector::note_call(const Object& call) {
  if (call.how == Object::How::New) need(call.kwargs ? 4 : 2);
  if (graph_.is_global(call.callable, "copyreg", "__newobj_ex__")) need(4);
}

void DialectDetector::need(int protocol) {
  evidence_.needed_protocol = std::max(evidence_.needed_protocol, protocol);
}

void DialectDetector::need(Flavour flavour) {
  evidence_.flavour = std::max(evidence_.flavour, flavour);
}

}  // namespace ptspec::pickle
