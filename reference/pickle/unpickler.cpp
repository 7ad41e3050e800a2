// The loop over opcodes, plain values, the stack and the memo.
#include "reference/pickle/unpickler.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "reference/object/integer.h"
#include "reference/pickle/lift_builtins.h"
#include "reference/pickle/text_arguments.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"

namespace ptspec::pickle {

Unpickled Unpickler::load() {
  try {
    while (!result_.root) step();
  } catch (Error& error) {
    error.set_place({now_.offset});
    throw;
  }
  result_.end = scanner_.position();
  result_.python_flavour |= !ending_full_.empty();
  for (const Call& call : result_.calls) {
    auto& object = graph_.edit<Object>(call.object);
    object.keeps_args =
        result_.is_shared(object.args) && !graph_.get<Tuple>(object.args).items.empty();
  }
  return std::move(result_);
}

void Unpickler::step() {
  now_ = scanner_.next();
  dispatch();
  if (now_.op == Op::FRAME) return;  // It may fall between any two opcodes.
  if (previous_ == Op::BYTEARRAY8 && now_.op != Op::MEMOIZE) result_.unmemoised_bytearray = true;
  before_previous_ = std::exchange(previous_, now_.op);
}

void Unpickler::dispatch() {
  using enum Op;
  switch (now_.op) {
    case PROTO:
      return load_proto();
    case FRAME:
      return load_frame();
    case PERSID:
      return load_persid(str(now_.bytes));
    case BINPERSID:
      return load_persid(stack_.pop());

    case NONE:
      return push(Graph::none());
    case NEWFALSE:
      return push(Graph::boolean(false));
    case NEWTRUE:
      return push(Graph::boolean(true));
    case INT:
      return load_int();
    case BININT:
    case BININT1:
    case BININT2:
      return push(graph_.integer(now_.number));
    case LONG:
      return load_long();
    case LONG1:
    case LONG4:
      return push(decode_long(graph_, now_.bytes));
    case FLOAT:
      return push(graph_.floating(parsed(parse_float(now_.bytes), "pickle.float")));
    case BINFLOAT:
      return push(graph_.floating(std::bit_cast<double>(now_.number)));

    case STRING:
      return load_python2_str(parsed(parse_quoted_string(now_.bytes), "pickle.python2"));
    case BINSTRING:
    case SHORT_BINSTRING:
      return load_python2_str(now_.bytes);
    case UNICODE:
      return push(str(parsed(parse_raw_unicode(now_.bytes), "pickle.str")));
    case SHORT_BINUNICODE:
    case BINUNICODE:
    case BINUNICODE8:
      return push(str(now_.bytes));
    case SHORT_BINBYTES:
    case BINBYTES:
    case BINBYTES8:
      return push(graph_.add(Bytes{std::string(now_.bytes)}));
    case BYTEARRAY8:
      return push(graph_.add(ByteArray{std::string(now_.bytes)}));
    case NEXT_BUFFER:
      fail("pickle.opcode", "its buffer is out of band, and a file has none");
    case READONLY_BUFFER:
      return load_readonly_buffer();

    case EMPTY_TUPLE:
      return push(graph_.tuple({}));
    case TUPLE1:
      return push(graph_.tuple(stack_.pop(1)));
    case TUPLE2:
      return push(graph_.tuple(stack_.pop(2)));
    case TUPLE3:
      return push(graph_.tuple(stack_.pop(3)));
    case TUPLE:
      return push(graph_.tuple(stack_.pop_mark()));
    case EMPTY_LIST:
      return push(graph_.list({}));
    case LIST:
      return push(graph_.list(stack_.pop_mark()));
    case EMPTY_DICT:
      return push(graph_.dict({}));
    case DICT:
      return push(graph_.dict(pairs(stack_.pop_mark())));
    case EMPTY_SET:
      return push(graph_.add(Set{}));
    case FROZENSET:
      return push(graph_.add(FrozenSet{stack_.pop_mark()}));

    case GLOBAL:
      return push(find_class(now_.bytes, now_.second));
    case STACK_GLOBAL:
      return load_stack_global();
    case EXT1:
    case EXT2:
    case EXT4:
      return load_ext();
    case INST:
      return instantiate(find_class(now_.bytes, now_.second), stack_.pop_mark());
    case OBJ:
      return load_obj();
    case NEWOBJ:
      return load_newobj({});
    case NEWOBJ_EX:
      return load_newobj(stack_.pop());
    case REDUCE:
      return load_reduce();

    case POP:
      return load_pop();
    case POP_MARK:
      return static_cast<void>(stack_.pop_mark());
    case DUP:
      return fetch(stack_.top());
    case GET:
      return fetch(memo_.get(decimal_index()));
    case BINGET:
    case LONG_BINGET:
      return fetch(memo_.get(now_.number));
    case PUT:
      return put(decimal_index());
    case BINPUT:
    case LONG_BINPUT:
      return put(now_.number);
    case MEMOIZE:
      return put(memo_.size());

    case APPEND:
      return load_appends(stack_.pop(1));
    case APPENDS:
      return load_appends(stack_.pop_mark());
    case SETITEM:
      return load_setitems(pairs(stack_.pop(2)));
    case SETITEMS:
      return load_setitems(pairs(stack_.pop_mark()));
    case ADDITEMS:
      return load_additems(stack_.pop_mark());
    case BUILD:
      return load_build(stack_.pop());
    case MARK:
      return load_mark();
    case STOP:
      result_.root = stack_.pop();
  }
}

void Unpickler::load_proto() {
  if (now_.number > kHighestProtocol) {
    fail("pickle.protocol", "there is no protocol " + std::to_string(now_.number));
  }
  result_.protocol = std::max(1, static_cast<int>(now_.number));
  need_protocol(result_.protocol);
}

// A frame is only a hint about how much to read at once.
void Unpickler::load_frame() {
  if (static_cast<uint64_t>(now_.number) <= scanner_.remaining()) return;
  fail("pickle.frame", "the frame is longer than the rest of the pickle");
}

void Unpickler::load_persid(Ref pid) {
  if (!persistent_load_) fail("storage.persistent-id", "this pickle may hold no persistent id");
  push(persistent_load_(pid));
}

// Protocols 0 and 1 have no bool; they write these two odd ints.
void Unpickler::load_int() {
  const bool is_bool = now_.bytes == "00" || now_.bytes == "01";
  push(is_bool ? Graph::boolean(now_.bytes == "01") : decimal(now_.bytes));
}

void Unpickler::load_long() {
  push(decimal(now_.bytes.substr(0, now_.bytes.size() - (now_.bytes.ends_with('L') ? 1 : 0))));
}

// Python 2 has one type for text and for data. torch.load decodes it as UTF-8.
void Unpickler::load_python2_str(std::string_view bytes) {
  push(is_utf8(bytes) ? str(bytes) : graph_.add(Bytes{std::string(bytes)}));
}

void Unpickler::load_readonly_buffer() {
  if (graph_.kind(stack_.top()) == Kind::Bytes) return;
  // The copy is as large as its source, which one byte can fetch again.
  const std::string& data = expect<ByteArray>(stack_.pop(), "pickle.bytes", "a buffer").data;
  spend(data.size() / 16);
  push(graph_.add(Bytes{data}));
}

void Unpickler::load_pop() {
  if (stack_.size() == 0 && stack_.has_mark()) return static_cast<void>(stack_.pop_mark());
  const Ref popped = stack_.pop();
  if (previous_ == Op::REDUCE && before_previous_ == Op::TUPLE2) keep_state_setter(popped);
}

void Unpickler::load_mark() {
  spend(1);
  stack_.push_mark();
}

void Unpickler::push(Ref value) {
  spend(1);
  stack_.push(value);
}

void Unpickler::put(int64_t index) {
  if (index != memo_.size()) spend(kCostOfCall);
  memo_.put(index, stack_.top());
  if (memo_.size() > static_cast<int64_t>(limits::kObjects)) refuse_objects();
}

void Unpickler::fetch(Ref value) {
  if (value.id >= result_.fetched.size()) result_.fetched.resize(graph_.size() * 2);
  result_.fetched[value.id] = true;
  // Python never memoises an int, so a save writes all its bytes at each use.
  if (const auto* big = graph_.get_if<BigInt>(value)) spend(big->bytes.size());
  push(value);
}

Ref Unpickler::str(std::string_view text) {
  if (!is_utf8(text, Surrogates::Allow)) fail("pickle.str", repr(text) + " is not UTF-8");
  return graph_.add(Str{std::string(text)});
}

Ref Unpickler::decimal(std::string_view text) {
  return parsed(from_decimal(graph_, text), "pickle.int");
}

int64_t Unpickler::decimal_index() {
  return expect<Int>(decimal(now_.bytes), "pickle.memo", "a memo index").value;
}

void Unpickler::need_protocol(int protocol) {
  result_.needed_protocol = std::max(result_.needed_protocol, protocol);
}

void Unpickler::spend(uint64_t cost) {
  spent_ += cost;
  if (spent_ > limits::kObjects) refuse_objects();
}

void Unpickler::fail(const char* rule, const std::string& cause) const {
  throw Error::invalid(rule, std::string(opcode(now_.op).name) + ": " + cause);
}

Unpickled unpickle(Graph& graph, const Blob& source, uint64_t start,
                   const PersistentLoad& persistent_load) {
  Unpickled unpickled = Unpickler(graph, source, start, persistent_load).load();
  lift_builtins(graph, unpickled);
  return unpickled;
}

void adjust(Dialect& dialect, const Unpickled& unpickled) {
  dialect.protocol = std::max(dialect.protocol, unpickled.needed_protocol);
  if (unpickled.python_flavour || unpickled.unmemoised_bytearray) dialect.flavour = Flavour::Python;
  if (unpickled.inline_getattr) dialect.python = std::max(dialect.python, kInlineGetattrSince);
  if (unpickled.unmemoised_bytearray && dialect.protocol >= 5) dialect.python = {3, 9};
}

}  // namespace ptspec::pickle
