#include "reference/pickle/unpickler.h"

#include <bit>
#include <utility>

#include "reference/object/integer.h"
#include "reference/pickle/python2_names.h"
#include "reference/pickle/text_arguments.h"
#include "reference/support/error.h"

namespace ptspec::pickle {

Ref Unpickler::load() {
  try {
    while (!value_) {
      scanner_.next();
      observer_.before(now_, stack_);
      (this->*kDispatch[static_cast<uint8_t>(now_.op)])();
      history_.follow(stack_);
      // A frame may start between any two opcodes.
      if (now_.op != Op::FRAME) before_previous_ = std::exchange(previous_, now_.op);
    }
  } catch (Error& error) {
    error.set_place({now_.offset});
    throw;
  }
  return value_;
}

Ref Unpickler::persistent_load(Ref pid) {
  if (!persistent_load_) fail("storage.persistent-id", "this pickle may hold no persistent id");
  return persistent_load_(pid);
}

void Unpickler::load_proto() {
  proto_ = static_cast<int>(now_.number);
  if (proto_ > kHighestProtocol) {
    fail("pickle.protocol", "there is no protocol " + std::to_string(proto_));
  }
}

// A frame is only a hint about how much to read at once.
void Unpickler::load_frame() {
  if (static_cast<uint64_t>(now_.number) <= scanner_.remaining()) return;
  fail("pickle.frame", "the frame is longer than the rest of the pickle");
}

void Unpickler::load_persid() { append(persistent_load(str(std::string(now_.bytes)))); }
void Unpickler::load_binpersid() { append(persistent_load(stack_.pop())); }

void Unpickler::load_none() { append(Graph::none()); }
void Unpickler::load_false() { append(Graph::boolean(false)); }
void Unpickler::load_true() { append(Graph::boolean(true)); }

// Protocols 0 and 1 have no bool; they write these two odd ints.
void Unpickler::load_int() {
  if (now_.bytes == "00") return load_false();
  if (now_.bytes == "01") return load_true();
  append(decimal(parsed(as_python_prints_int(now_.bytes), "pickle.int")));
}

void Unpickler::load_binint() { append(graph_.integer(now_.number)); }
void Unpickler::load_binint1() { load_binint(); }
void Unpickler::load_binint2() { load_binint(); }

void Unpickler::load_long() {
  std::string_view digits = now_.bytes;
  if (digits.ends_with('L')) digits.remove_suffix(1);
  append(decimal(parsed(as_python_prints_int(digits), "pickle.int")));
}

void Unpickler::load_long1() { append(decode_long(graph_, payload())); }
void Unpickler::load_long4() { load_long1(); }

void Unpickler::load_float() {
  append(graph_.floating(parsed(parse_float(now_.bytes), "pickle.float")));
}

void Unpickler::load_binfloat() { append(graph_.floating(std::bit_cast<double>(now_.number))); }

// Python 2 has one type for text and for data. torch.load decodes it as UTF-8.
Ref Unpickler::decode_string(std::string bytes) {
  if (is_utf8(bytes)) return str(std::move(bytes));
  return graph_.add(Bytes{std::move(bytes)});
}

void Unpickler::load_string() {
  append(decode_string(parsed(parse_quoted_string(now_.bytes), "pickle.python2")));
}

void Unpickler::load_binstring() { append(decode_string(payload())); }
void Unpickler::load_binbytes() { append(graph_.add(Bytes{payload()})); }

void Unpickler::load_unicode() { append(str(parsed(parse_raw_unicode(now_.bytes), "pickle.str"))); }
void Unpickler::load_binunicode() { append(str(payload())); }
void Unpickler::load_binunicode8() { load_binunicode(); }
void Unpickler::load_binbytes8() { load_binbytes(); }
void Unpickler::load_bytearray8() { append(graph_.add(ByteArray{payload()})); }

void Unpickler::load_next_buffer() {
  fail("pickle.opcode", "its buffer is out of band, and a file has none");
}

void Unpickler::load_readonly_buffer() {
  if (graph_.kind(stack_.top()) == Kind::Bytes) return;
  const std::string& data = expect<ByteArray>(stack_.pop(), "pickle.bytes", "a buffer").data;
  spend(data.size() / 16);  // The copy is as large as its source, which one byte can fetch again.
  append(graph_.add(Bytes{data}));
}

void Unpickler::load_short_binstring() { load_binstring(); }
void Unpickler::load_short_binbytes() { load_binbytes(); }
void Unpickler::load_short_binunicode() { load_binunicode(); }

void Unpickler::load_tuple() { append(graph_.tuple(stack_.pop_mark())); }
void Unpickler::load_empty_tuple() { append(graph_.tuple({})); }
void Unpickler::load_tuple1() { append(graph_.tuple(stack_.pop(1))); }
void Unpickler::load_tuple2() { append(graph_.tuple(stack_.pop(2))); }
void Unpickler::load_tuple3() { append(graph_.tuple(stack_.pop(3))); }

void Unpickler::load_empty_list() { append(graph_.list({})); }
void Unpickler::load_empty_dictionary() { append(graph_.dict({})); }
void Unpickler::load_empty_set() { append(graph_.add(Set{})); }
void Unpickler::load_frozenset() { append(graph_.add(FrozenSet{stack_.pop_mark()})); }
void Unpickler::load_list() { append(graph_.list(stack_.pop_mark())); }
void Unpickler::load_dict() { append(graph_.dict(pairs(stack_.pop_mark()))); }

void Unpickler::instantiate(Ref klass, std::vector<Ref> args) {
  const auto how = args.empty() ? Object::How::New : Object::How::Call;
  call({how, klass, graph_.tuple(std::move(args))});
}

void Unpickler::load_inst() {
  const Ref klass = find_class(now_.bytes, now_.second);
  instantiate(klass, stack_.pop_mark());
}

void Unpickler::load_obj() {
  const std::vector<Ref> items = stack_.pop_mark();
  if (items.empty()) fail("pickle.stack", "no class follows the MARK");
  instantiate(items[0], {items.begin() + 1, items.end()});
}

void Unpickler::load_newobj() {
  const Ref args = stack_.pop();
  const Ref cls = stack_.pop();
  call({Object::How::New, cls, args});
}

void Unpickler::load_newobj_ex() {
  const Ref kwargs = stack_.pop();
  expect<Dict>(kwargs, "pickle.reduce", "a dict of keyword arguments");
  const Ref args = stack_.pop();
  const Ref cls = stack_.pop();
  call({Object::How::New, cls, args, kwargs});
}

void Unpickler::load_global() { append(find_class(now_.bytes, now_.second)); }

void Unpickler::load_stack_global() {
  const Ref name = stack_.pop();
  const Ref module = stack_.pop();
  const std::string& module_text = expect<Str>(module, "pickle.global", "a module's name").text;
  const std::string& name_text = expect<Str>(name, "pickle.global", "a name").text;
  append(find_class(module_text, name_text));

  // The two strings are in the memo, so it matters which objects they are.
  auto& global = graph_.edit<Global>(stack_.top());
  if (global.module_str || proto_ < 4) return;
  global.module_str = module;
  global.name_str = name;
}

void Unpickler::load_ext1() { get_extension(now_.number); }
void Unpickler::load_ext2() { get_extension(now_.number); }
void Unpickler::load_ext4() { get_extension(now_.number); }

void Unpickler::get_extension(int64_t code) {
  if (code <= 0) fail("pickle.global", "an extension code must be positive");
  spend(kCostOfCall);
  Ref& known = extension_cache_[code];
  if (!known) known = graph_.add(Global{.extension_code = static_cast<uint32_t>(code)});
  append(known);
}

Ref Unpickler::find_class(std::string_view module, std::string_view name) {
  const bool empty_part = ("." + std::string(name) + ".").find("..") != std::string::npos;
  if (module.empty() || empty_part || !is_utf8(module) || !is_utf8(name)) {
    fail("pickle.global", repr(module) + " and " + repr(name) + " do not name a global");
  }
  spend(kCostOfCall + (module.size() + name.size()) / 16);
  const GlobalName known = proto_ < 3 ? to_python3({module, name}) : GlobalName{module, name};
  return graph_.global(known.module, known.name);
}

void Unpickler::load_reduce() {
  const Ref args = stack_.pop();
  const Ref func = stack_.pop();
  if (const Ref nested = nested_global(func, args)) return append(nested);
  call({Object::How::Call, func, args});
}

void Unpickler::load_pop() {
  if (stack_.size() == 0 && stack_.has_mark()) return load_pop_mark();
  const Ref popped = stack_.pop();
  if (!take_as_state_setter(popped)) history_.drop({popped}, stack_, now_.offset);
}

void Unpickler::load_pop_mark() { history_.drop(stack_.pop_mark(), stack_, now_.offset); }

void Unpickler::load_dup() { fetch(stack_.top()); }

void Unpickler::load_get() { fetch(memo_.get(decimal_index())); }
void Unpickler::load_binget() { fetch(memo_.get(now_.number)); }
void Unpickler::load_long_binget() { load_binget(); }

void Unpickler::load_put() { put(decimal_index()); }
void Unpickler::load_binput() { put(now_.number); }
void Unpickler::load_long_binput() { load_binput(); }
void Unpickler::load_memoize() { put(memo_.size()); }

void Unpickler::load_append() { extend(stack_.pop(1)); }
void Unpickler::load_appends() { extend(stack_.pop_mark()); }
void Unpickler::load_setitem() { update(pairs(stack_.pop(2))); }
void Unpickler::load_setitems() { update(pairs(stack_.pop_mark())); }

void Unpickler::load_additems() {
  const std::vector<Ref> items = stack_.pop_mark();
  expect<Set>(stack_.top(), "pickle.stack", "a set");
  std::vector<Ref>& all = graph_.edit<Set>(change_top(items.size())).items;
  all.insert(all.end(), items.begin(), items.end());
}

void Unpickler::load_build() { set_state(stack_.pop()); }

void Unpickler::load_mark() {
  spend(1);
  stack_.push_mark();
}

void Unpickler::load_stop() {
  value_ = stack_.top();
  history_.stop(stack_, now_.offset);
}

void Unpickler::append(Ref value) {
  spend(1);
  stack_.push(value);
}

void Unpickler::fetch(Ref value) {
  // Python never memoises an int, so a save writes all its bytes at each use.
  const auto* big = graph_.get_if<BigInt>(value);
  spend(big == nullptr ? 1 : 1 + big->bytes.size());
  history_.share(value);
  stack_.push_fetched(value);
}

void Unpickler::put(int64_t index) {
  spend(index == memo_.size() ? 1 : kCostOfCall);
  memo_.put(index, stack_.top());
}

Ref Unpickler::str(std::string text) {
  if (!is_utf8(text, Surrogates::Allow)) fail("pickle.str", repr(text) + " is not UTF-8");
  return graph_.add(Str{std::move(text)});
}

Ref Unpickler::decimal(std::string_view text) {
  return parsed(from_decimal(graph_, text), "pickle.int");
}

int64_t Unpickler::decimal_index() {
  return expect<Int>(decimal(now_.bytes), "pickle.memo", "a memo index").value;
}

void Unpickler::fail(const char* rule, const std::string& cause) const {
  throw Error::invalid(rule, std::string(opcode(now_.op).name) + ": " + cause);
}

}  // namespace ptspec::pickle
