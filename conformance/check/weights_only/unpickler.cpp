#include "conformance/check/weights_only/unpickler.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "reference/pickle/machine.h"
#include "reference/support/endian.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::rules::weights_only {
namespace {

using pickle::Op;

constexpr const char* kOpcodes = "weights-only.opcodes";

constexpr std::array<bool, 256> kAllowedOpcodes = [] {
  using enum Op;
  std::array<bool, 256> allowed{};
  for (const Op op :
       {PROTO,       STOP,    MARK,     NONE,      NEWTRUE,    NEWFALSE,        BININT,
        BININT1,     BININT2, LONG1,    BINFLOAT,  BINUNICODE, SHORT_BINSTRING, EMPTY_TUPLE,
        TUPLE1,      TUPLE2,  TUPLE3,   TUPLE,     EMPTY_LIST, APPEND,          APPENDS,
        EMPTY_DICT,  SETITEM, SETITEMS, EMPTY_SET, BINPUT,     LONG_BINPUT,     BINGET,
        LONG_BINGET, GLOBAL,  REDUCE,   NEWOBJ,    BUILD,      BINPERSID}) {
    allowed[static_cast<uint8_t>(op)] = true;
  }
  return allowed;
}();

class RestrictedUnpickler {
 public:
  RestrictedUnpickler(Heap& heap, const PersistentLoad& persistent_load)
      : heap_(heap), persistent_load_(persistent_load) {}

  Ref load(pickle::Scanner& scanner) {
    while (true) {
      const pickle::Instruction instruction = scanner.next();
      try {
        if (instruction.op == Op::STOP) return stack_.pop();
        step(instruction);
      } catch (Error& error) {
        error.set_place({instruction.offset});
        throw;
      }
    }
  }

 private:
  void step(const pickle::Instruction& now) {
    using enum Op;
    if (!is_allowed(now.op)) refuse_opcode(now.op);
    switch (now.op) {
      case PROTO:
        protocol_ = now.number;
        return;
      case MARK:
        heap_.spend(1);
        return stack_.push_mark();
      case NONE:
        return push({Type::None});
      case NEWTRUE:
      case NEWFALSE:
        return push({.type = Type::Bool, .number = now.op == NEWTRUE ? 1 : 0});
      case BININT:
      case BININT1:
      case BININT2:
        return push({.type = Type::Int, .number = now.number});
      case LONG1:
        return push(long_value(now.bytes));
      case BINFLOAT:
        return push({Type::Number});
      case BINUNICODE:
        return push_text(now.bytes, Surrogates::Allow, "pickle.str");
      case SHORT_BINSTRING:
        return push_text(now.bytes, Surrogates::Refuse, kOpcodes);
      case EMPTY_TUPLE:
        return push_items(Type::Tuple, {});
      case TUPLE1:
        return push_items(Type::Tuple, stack_.pop(1));
      case TUPLE2:
        return push_items(Type::Tuple, stack_.pop(2));
      case TUPLE3:
        return push_items(Type::Tuple, stack_.pop(3));
      case TUPLE:
        return push_items(Type::Tuple, stack_.pop_mark());
      case EMPTY_LIST:
        return push_items(Type::List, {});
      case EMPTY_DICT:
        return push_items(Type::Dict, {});
      case EMPTY_SET:
        return push_items(Type::Set, {});
      case APPEND:
        return append(stack_.pop(1));
      case APPENDS:
        return append(stack_.pop_mark());
      case SETITEM:
        return set_items(stack_.pop(2));
      case SETITEMS:
        return set_items(stack_.pop_mark());
      case BINPUT:
      case LONG_BINPUT:
        return memo_.put(now.number, stack_.top());
      case BINGET:
      case LONG_BINGET:
        heap_.spend(1);
        return stack_.push(memo_.get(now.number));
      case GLOBAL:
        return push_global(full_name(now.bytes, now.second));
      case REDUCE:
        return apply(call);
      case NEWOBJ:
        return apply(instantiate);
      case BUILD:
        return build(stack_.pop());
      case BINPERSID:
        return load_storage(stack_.pop());
      default:
        return;
    }
  }

  [[noreturn]] void refuse_opcode(Op op) const {
    std::string message = fmt::format("opcode {} is not allowed", pickle::opcode(op).name);
    if (protocol_ != 2) message += fmt::format(" (the pickle has protocol {}, not 2)", protocol_);
    refuse(kOpcodes, message);
  }

  static Value long_value(std::string_view bytes) {
    const char sign = !bytes.empty() && (bytes.back() & 0x80) != 0 ? '\xff' : '\0';
    std::string extended(bytes);
    extended.resize(std::max<size_t>(bytes.size(), 9), sign);
    const auto number = static_cast<int64_t>(from_little_endian(extended.substr(0, 8)));
    const bool fits =
        (number < 0) == (sign != 0) && extended.find_first_not_of(sign, 8) == std::string::npos;
    return fits ? Value{.type = Type::Int, .number = number} : Value{Type::Number};
  }

  void push(Value value) { stack_.push(heap_.add(value)); }
  void push_items(Type type, std::vector<Ref> items) {
    stack_.push(heap_.add_items(type, std::move(items)));
  }

  void push_text(std::string_view text, Surrogates surrogates, const char* rule) {
    if (!is_utf8(text, surrogates)) refuse(rule, "the string " + repr(text, 20) + " is not UTF-8");
    stack_.push(heap_.add_text(Type::Str, text));
  }

  void push_global(const std::string& name) {
    const Allowed* allowed = find_allowed(name);
    if (allowed == nullptr)
      refuse("weights-only.globals", "global " + repr(name, 200) + " is not allowed");
    push({Type::Global, allowed->role, allowed->dtype});
  }

  void append(const std::vector<Ref>& items) {
    if (heap_.type(stack_.top()) != Type::List) refuse(kOpcodes, "only a list may be appended to");
    std::vector<Ref>& list = heap_.items(stack_.top());
    list.insert(list.end(), items.begin(), items.end());
  }

  void set_items(const std::vector<Ref>& items) {
    if (!heap_.is_mapping(stack_.top())) {
      refuse(kOpcodes, "items may be set only in a dict, an OrderedDict or a Counter");
    }
    if (items.size() % 2 != 0) refuse("pickle.mark", "a key has no value");
    for (size_t i = 0; i < items.size(); i += 2) heap_.require_hashable(items[i]);
    std::vector<Ref>& entries = heap_.items(stack_.top());
    entries.insert(entries.end(), items.begin(), items.end());
  }

  // torch unpacks the arguments with a star, so unlike Python's unpickler it takes a list too.
  void apply(Ref (*how)(Heap&, Ref, Arguments)) {
    const std::vector<Ref> args = heap_.iterate(stack_.pop(), "pickle.reduce", "the argument list");
    stack_.push(how(heap_, stack_.pop(), args));
  }

  void build(Ref state) { set_state(heap_, stack_.top(), state); }

  void load_storage(Ref id) {
    if (!persistent_load_ || heap_.type(id) != Type::Tuple || heap_.items(id).empty()) {
      refuse("storage.persistent-id", "the persistent id is not that of a storage");
    }
    const Arguments items = heap_.items(id);
    if (!heap_.is_text(items[0], "storage")) {
      refuse(kOpcodes, "a persistent id may only name a storage, and not the class of a module");
    }
    stack_.push(persistent_load_(items.subspan(1)));
  }

  Heap& heap_;
  const PersistentLoad& persistent_load_;
  pickle::Stack stack_;
  pickle::Memo memo_;
  int64_t protocol_ = 1;
};

}  // namespace

bool is_allowed(Op op) { return kAllowedOpcodes[static_cast<uint8_t>(op)]; }

Ref unpickle(Heap& heap, pickle::Scanner& scanner, const PersistentLoad& persistent_load) {
  return RestrictedUnpickler(heap, persistent_load).load(scanner);
}

}  // namespace ptspec::rules::weights_only
