#include "conformance/check/weights_only/unpickler.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "reference/pickle/machine.h"
#include "reference/pickle/text_arguments.h"
#include "reference/support/endian.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::rules::weights_only {
namespace {

using pickle::Op;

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

// A text can be most of the file. All that a later step can tell of a long one is its start and its
// widest character, so those stand for it.
std::string text_of(const pickle::Scanner& scanner, const pickle::Instruction& now) {
  const auto size = static_cast<uint64_t>(now.number);
  if (now.bytes.size() == size) return std::string(now.bytes);
  Repertoire widest = Repertoire::Ascii;
  for (uint64_t at = 0; at < size;) {
    const std::string bytes = scanner.payload(now, at, Blob::kChunk + 3);
    const std::string_view piece = whole_characters(bytes, Blob::kChunk);
    widest = std::max(widest, repertoire_of(piece));
    at += piece.size();
  }
  constexpr std::array kExamples = {"e", "\xC3\xA9", "\xE2\x82\xAC", "\xED\xA0\x80", "\xFF"};
  return std::string(whole_characters(now.bytes, now.bytes.size() / 2)) +
         kExamples[static_cast<size_t>(widest)];
}

class RestrictedUnpickler {
 public:
  RestrictedUnpickler(Heap& heap, pickle::Scanner& scanner, const PersistentLoad& persistent_load)
      : heap_(heap), scanner_(scanner), persistent_load_(persistent_load) {}

  Ref load(std::optional<uint64_t> start) {
    const auto place = [&] { return start ? std::optional(*start + scanner_.position()) : start; };
    try {
      while (true) {
        heap_.refusals.offset = place();
        const pickle::Instruction instruction = scanner_.next();
        if (instruction.op == Op::STOP) return stack_.pop();
        if (is_allowed(instruction.op)) {
          step(instruction);
        } else {
          note_opcode(instruction.op);
          step_unrestricted(instruction);
        }
      }
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::Io) throw;
      Finding finding = error.finding();
      finding.place = {heap_.refusals.offset};
      heap_.refusals.failure(Error(error.kind(), finding));
      note_later_globals();
      throw;
    }
  }

 private:
  void step(const pickle::Instruction& now) {
    using enum Op;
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
        return push_text(text_of(scanner_, now));
      case SHORT_BINSTRING:
        return push_python2_string(now.bytes);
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
        return push_global(now.bytes, now.second);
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

  // The other opcodes, as far as the later globals and calls depend on them.
  void step_unrestricted(const pickle::Instruction& now) {
    using enum Op;
    switch (now.op) {
      case INT:
      case LONG:
        return push(decimal_value(now.bytes));
      case LONG4:
        return push(now.bytes.size() < 256 ? long_value(now.bytes) : Value{Type::Number});
      case FLOAT:
        return push({Type::Number});
      case SHORT_BINUNICODE:
      case BINUNICODE8:
        return push_text(text_of(scanner_, now));
      case UNICODE:
        return push_text(pickle::parse_raw_unicode(now.bytes).value_or("\xff"));
      case BINSTRING:
        return push_python2_string(text_of(scanner_, now));
      case STRING:
        return push_python2_string(pickle::parse_quoted_string(now.bytes).value_or(""));
      case SHORT_BINBYTES:
      case BINBYTES:
      case BINBYTES8:
      case BYTEARRAY8:
        return stack_.push(heap_.add_text(Type::Bytes, now.bytes.substr(0, 256)));
      case LIST:
        return push_items(Type::List, stack_.pop_mark());
      case DICT: {
        const std::vector<Ref> items = stack_.pop_mark();
        push_items(Type::Dict, {});
        return set_items(items);
      }
      case FROZENSET:
        return push_items(Type::Tuple, stack_.pop_mark());
      case POP:
        if (stack_.size() > 0) return static_cast<void>(stack_.pop());
        [[fallthrough]];
      case POP_MARK:
      case ADDITEMS:
        return static_cast<void>(stack_.pop_mark());
      case DUP:
        heap_.spend(1);
        return stack_.push(stack_.top());
      case PUT:
        return memo_.put(decimal_value(now.bytes).number, stack_.top());
      case MEMOIZE:
        heap_.spend(1);
        return memo_.put(memo_.size(), stack_.top());
      case GET:
        heap_.spend(1);
        return stack_.push(memo_.get(decimal_value(now.bytes).number));
      case STACK_GLOBAL:
        return push_stack_global(stack_.pop(2));
      case EXT1:
      case EXT2:
      case EXT4:
        return stack_.push(heap_.add_foreign(Type::Global, ""));
      case NEWOBJ_EX:
        stack_.pop();
        return apply(instantiate);
      case INST:
        push_global(now.bytes, now.second);
        [[fallthrough]];
      case OBJ:
        return call_marked(now.op);
      case PERSID:
        refuse("storage.persistent-id", "a persistent id is text, as protocol 0 writes it",
               "save at protocol 2");
      case NEXT_BUFFER:
        refuse("pickle.opcode", "the pickle needs a buffer from outside the file");
      default:
        return;
    }
  }

  // Some opcodes stand for what protocol 2 can write in no other way, so converting does not help.
  void note_opcode(Op op) {
    using enum Op;
    if (noted_opcodes_[static_cast<uint8_t>(op)]) return;
    noted_opcodes_[static_cast<uint8_t>(op)] = true;
    const std::string message = fmt::format("opcode {} is not allowed", pickle::opcode(op).name);
    if (op == BINSTRING || op == STRING) {
      heap_.refusals.obstacle(Obstacle::Python2Text, message + " (Python 2 wrote the string)");
    } else if (op == POP || op == POP_MARK) {
      heap_.refusals.obstacle(Obstacle::Opcode,
                              message + " (it drops a call's result, or closes a cycle)");
    } else if (op == LONG4 || op == EXT1 || op == EXT2 || op == EXT4) {
      heap_.refusals.obstacle(Obstacle::Opcode, message);
    } else {
      heap_.refusals.obstacle(Obstacle::Protocol,
                              protocol_ == 2 ? message
                                             : fmt::format("{} (the pickle has protocol {}, not 2)",
                                                           message, protocol_));
    }
  }

  // So that the list of globals does not end at a fault.
  void note_later_globals() try {
    for (auto now = scanner_.next(); now.op != Op::STOP; now = scanner_.next()) {
      if (now.op == Op::GLOBAL) push_global(now.bytes, now.second);
    }
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::Io) throw;
  }

  static Value decimal_value(std::string_view line) {
    if (line == "00" || line == "01") return {.type = Type::Bool, .number = line == "01" ? 1 : 0};
    Value value{Type::Int};
    const auto parsed = std::from_chars(line.data(), line.data() + line.size(), value.number);
    return parsed.ec == std::errc() ? value : Value{Type::Number};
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

  void push_text(std::string_view text) {
    if (!is_utf8(text, Surrogates::Allow)) {
      refuse("pickle.str", "the string " + repr(text, 20) + " is not UTF-8");
    }
    stack_.push(heap_.add_text(Type::Str, text));
  }

  void push_python2_string(std::string_view text) {
    if (!is_utf8(text)) {
      heap_.refusals.obstacle(Obstacle::Python2Binary, "Python 2 wrote the string " +
                                                           repr(text, 20) + ", which is not UTF-8");
    }
    stack_.push(heap_.add_text(Type::Str, text));
  }

  void push_global(std::string_view module, std::string_view qualname) {
    const std::string name = full_name(module, qualname);
    if (const Allowed* allowed = find_allowed(name)) {
      return push({Type::Global, allowed->role, allowed->dtype});
    }
    if (module.empty() || qualname.empty() || !is_utf8(name)) {
      refuse("pickle.global", repr(name, 200) + " is not the name of a global");
    }
    stack_.push(heap_.add_foreign(Type::Global, name));
    heap_.refusals.need(name);
    if (is_blocked_module(name)) {
      heap_.refusals.obstacle(Obstacle::BlockedModule,
                              "torch blocks the module of " + repr(name, 200));
    }
    // torch keeps one old name for a function that is allowed under its new one.
    if (name.starts_with("torch._utils._rebuild") && name != "torch._utils._rebuild_xla_tensor") {
      const std::string message = "torch 2.14 has no function " + repr(name, 200);
      if (name.ends_with("._rebuild_sparse_csr_tensor"))
        refuse("tensor.arguments", message, "convert the file with `ptspec rewrite --profile 2.14`",
               "2.14");
      refuse("tensor.arguments", message, "load it with the newer torch that has this function");
    }
  }

  void push_stack_global(const std::vector<Ref>& names) {
    if (heap_.type(names[0]) != Type::Str || heap_.type(names[1]) != Type::Str) {
      refuse("pickle.global", "the name of a global is not a string");
    }
    heap_.spend((heap_.text(names[0]).size() + heap_.text(names[1]).size()) / 64);
    push_global(heap_.text(names[0]), heap_.text(names[1]));
  }

  // An allowed subclass of list passes, and a deque is the one well-known class that is none.
  void append(const std::vector<Ref>& items) {
    const Ref target = stack_.top();
    if (heap_.type(target) == Type::List) {
      heap_.items(target).insert(heap_.items(target).end(), items.begin(), items.end());
    } else if (!heap_.is_foreign(target) || heap_.text(target) == "collections.deque") {
      heap_.refusals.obstacle(
          Obstacle::Append,
          "only a list may be appended to, and the file fills " + describe_target(heap_, target));
    }
  }

  void set_items(const std::vector<Ref>& items) {
    if (!heap_.is_mapping(stack_.top())) {
      return heap_.refusals.obstacle(
          Obstacle::SetItems,
          "items may be set only in a dict, an OrderedDict or a Counter, and the file fills " +
              describe_target(heap_, stack_.top()));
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

  void call_marked(Op op) {
    std::vector<Ref> items = stack_.pop_mark();
    if (items.empty()) refuse("pickle.stack", "there is nothing to call");
    if (op == Op::INST) std::rotate(items.begin(), items.end() - 1, items.end());
    stack_.push(call(heap_, items[0], Arguments(items).subspan(1)));
  }

  void build(Ref state) { set_state(heap_, stack_.top(), state); }

  void load_storage(Ref id) {
    if (!persistent_load_ || heap_.type(id) != Type::Tuple || heap_.items(id).empty()) {
      refuse("storage.persistent-id", "the persistent id is not that of a storage");
    }
    const Arguments items = heap_.items(id);
    if (heap_.is_text(items[0], "module") && items.size() > 1) {
      heap_.refusals.obstacle(Obstacle::ModuleId,
                              "a persistent id may only name a storage, and a legacy file gives "
                              "one to the class of each nn.Module");
      return stack_.push(items[1]);
    }
    if (!heap_.is_text(items[0], "storage"))
      refuse("storage.persistent-id", "the persistent id is not that of a storage");
    stack_.push(persistent_load_(items.subspan(1)));
  }

  Heap& heap_;
  pickle::Scanner& scanner_;
  const PersistentLoad& persistent_load_;
  pickle::Stack stack_;
  pickle::Memo memo_;
  int64_t protocol_ = 1;
  std::array<bool, 256> noted_opcodes_{};
};

}  // namespace

bool is_allowed(Op op) { return kAllowedOpcodes[static_cast<uint8_t>(op)]; }

Ref unpickle(Heap& heap, pickle::Scanner& scanner, std::optional<uint64_t> start,
             const PersistentLoad& persistent_load) {
  return RestrictedUnpickler(heap, scanner, persistent_load).load(start);
}

}  // namespace ptspec::rules::weights_only
