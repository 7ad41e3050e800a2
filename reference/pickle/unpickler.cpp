#include "reference/pickle/unpickler.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <utility>

#include "reference/object/integer.h"
#include "reference/object/walk.h"
#include "reference/pickle/lift_builtins.h"
#include "reference/pickle/machine.h"
#include "reference/pickle/python2_names.h"
#include "reference/pickle/scanner.h"
#include "reference/pickle/text_arguments.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"

namespace ptspec::pickle {
namespace {

// Against limits::kObjects. A call or a global takes the memory of several plain values.
constexpr uint64_t kCostOfCall = 3;

// GLOBAL ends a name at a newline, and Python 2 could read only ASCII there.
int protocol_to_spell(std::string_view name) {
  if (name.find('\n') != std::string_view::npos) return 4;
  return std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; }) ? 1 : 3;
}

class Unpickler {
 public:
  Unpickler(Graph& graph, const Blob& source, uint64_t start, const PersistentLoad& persistent_load)
      : graph_(graph), scanner_(source, start), persistent_load_(persistent_load) {}

  Unpickled load() {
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

 private:
  void step() {
    now_ = scanner_.next();
    dispatch();
    if (now_.op == Op::FRAME) return;  // It may fall between any two opcodes.
    if (previous_ == Op::BYTEARRAY8 && now_.op != Op::MEMOIZE) result_.unmemoised_bytearray = true;
    before_previous_ = std::exchange(previous_, now_.op);
  }

  void dispatch() {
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

  void load_proto() {
    if (now_.number > kHighestProtocol) {
      fail("pickle.protocol", "there is no protocol " + std::to_string(now_.number));
    }
    result_.protocol = std::max(1, static_cast<int>(now_.number));
    need_protocol(result_.protocol);
  }

  void need_protocol(int protocol) {
    result_.needed_protocol = std::max(result_.needed_protocol, protocol);
  }

  // A frame is only a hint about how much to read at once.
  void load_frame() {
    if (static_cast<uint64_t>(now_.number) <= scanner_.remaining()) return;
    fail("pickle.frame", "the frame is longer than the rest of the pickle");
  }

  void load_persid(Ref pid) {
    if (!persistent_load_) fail("storage.persistent-id", "this pickle may hold no persistent id");
    push(persistent_load_(pid));
  }

  // Protocols 0 and 1 have no bool; they write these two odd ints.
  void load_int() {
    const bool is_bool = now_.bytes == "00" || now_.bytes == "01";
    push(is_bool ? Graph::boolean(now_.bytes == "01") : decimal(now_.bytes));
  }

  void load_long() {
    push(decimal(now_.bytes.substr(0, now_.bytes.size() - (now_.bytes.ends_with('L') ? 1 : 0))));
  }

  // Python 2 has one type for text and for data. torch.load decodes it as UTF-8.
  void load_python2_str(std::string_view bytes) {
    push(is_utf8(bytes) ? str(bytes) : graph_.add(Bytes{std::string(bytes)}));
  }

  void load_readonly_buffer() {
    if (graph_.kind(stack_.top()) == Kind::Bytes) return;
    // The copy is as large as its source, which one byte can fetch again.
    const std::string& data = expect<ByteArray>(stack_.pop(), "pickle.bytes", "a buffer").data;
    spend(data.size() / 16);
    push(graph_.add(Bytes{data}));
  }

  Ref find_class(std::string_view module, std::string_view name) {
    const bool empty_part = ("." + std::string(name) + ".").find("..") != std::string::npos;
    if (module.empty() || empty_part || !is_utf8(module) || !is_utf8(name)) {
      fail("pickle.global", repr(module) + " and " + repr(name) + " do not name a global");
    }
    need_protocol(std::max(protocol_to_spell(module), protocol_to_spell(name)));
    spend(kCostOfCall + (module.size() + name.size()) / 16);
    const GlobalName known =
        result_.protocol < 3 ? to_python3({module, name}) : GlobalName{module, name};
    return graph_.global(known.module, known.name);
  }

  void load_stack_global() {
    const Ref name = stack_.pop();
    const Ref module = stack_.pop();
    const Ref ref = find_class(expect<Str>(module, "pickle.global", "a module's name").text,
                               expect<Str>(name, "pickle.global", "a name").text);
    auto& global = graph_.edit<Global>(ref);
    if (!global.module_str && result_.protocol >= 4) {
      global.module_str = module;
      global.name_str = name;
    }
    push(ref);
  }

  void load_ext() {
    if (now_.number <= 0) fail("pickle.global", "an extension code must be positive");
    need_protocol(2);
    spend(kCostOfCall);
    Ref& known = extensions_[now_.number];
    if (!known) known = graph_.add(Global{.extension_code = static_cast<uint32_t>(now_.number)});
    push(known);
  }

  void load_obj() {
    const std::vector<Ref> items = stack_.pop_mark();
    if (items.empty()) fail("pickle.stack", "no class follows the MARK");
    instantiate(items[0], {items.begin() + 1, items.end()});
  }

  void instantiate(Ref cls, std::vector<Ref> args) {
    const auto how = args.empty() ? Object::How::New : Object::How::Call;
    push_call({how, cls, graph_.tuple(std::move(args))});
  }

  void load_newobj(Ref kwargs) {
    if (kwargs) expect<Dict>(kwargs, "pickle.reduce", "a dict of keyword arguments");
    const Ref args = stack_.pop();
    push_call({Object::How::New, stack_.pop(), args, kwargs});
  }

  void load_reduce() {
    const Ref args = stack_.pop();
    const Ref func = stack_.pop();
    if (const Ref nested = nested_global(func, args)) return push(nested);
    push_call({Object::How::Call, func, args});
  }

  // The pickler looks into the arguments of these two, to write them as NEWOBJ and NEWOBJ_EX.
  void check_newobj(Ref func, Ref args) {
    const bool extended = graph_.is_global(func, "copyreg", "__newobj_ex__");
    if (!extended && !graph_.is_global(func, "copyreg", "__newobj__")) return;
    const std::vector<Ref>& items = graph_.get<Tuple>(args).items;
    if (extended ? items.size() != 3 : items.empty()) {
      fail("pickle.reduce", "copyreg cannot make an object from " + summary(graph_, args));
    }
    expect_callable(items[0]);
    spend(items.size());
    if (!extended) return;
    expect<Tuple>(items[1], "pickle.reduce", "a tuple of arguments");
    expect<Dict>(items[2], "pickle.reduce", "a dict of keyword arguments");
    need_protocol(4);
  }

  void expect_callable(Ref ref) const {
    if (graph_.kind(ref) != Kind::Object) expect<Global>(ref, "pickle.reduce", "something to call");
  }

  // See Pickler::save_nested_global. Any true call has its argument tuple memoised.
  Ref nested_global(Ref func, Ref args) {
    if (previous_ != Op::TUPLE2 && previous_ != Op::TUPLE) return {};
    const std::vector<Ref>& items = graph_.get<Tuple>(args).items;
    if (items.size() != 2 || !graph_.is_global(func, "builtins", "getattr")) return {};
    const auto* outer = graph_.get_if<Global>(items[0]);
    const auto* name = graph_.get_if<Str>(items[1]);
    if (outer == nullptr || outer->extension_code != 0 || name == nullptr) return {};
    if (is_singleton_text(name->text)) graph_.adopt_as_interned(items[1]);
    result_.inline_getattr = true;
    return find_class(outer->module, outer->name + "." + name->text);
  }

  void push_call(Object call) {
    expect<Tuple>(call.args, "pickle.reduce", "a tuple of arguments");
    expect_callable(call.callable);
    if (call.how == Object::How::New) need_protocol(call.kwargs ? 4 : 2);
    if (call.how == Object::How::Call) check_newobj(call.callable, call.args);
    // Shared arguments are copied or searched once for each call.
    spend(kCostOfCall + graph_.get<Tuple>(call.args).items.size() / 16);
    result_.calls.push_back({graph_.add(std::move(call)), now_.offset});
    push(result_.calls.back().object);
  }

  void load_pop() {
    if (stack_.size() == 0 && stack_.has_mark()) return static_cast<void>(stack_.pop_mark());
    const Ref popped = stack_.pop();
    if (previous_ == Op::REDUCE && before_previous_ == Op::TUPLE2) keep_state_setter(popped);
  }

  // See Pickler::save_state. The call's result is dropped, but its effect is the object's state.
  void keep_state_setter(Ref popped) {
    const auto* call = graph_.get_if<Object>(popped);
    if (call == nullptr || stack_.size() == 0 || graph_.kind(stack_.top()) != Kind::Object) return;
    const std::vector<Ref>& args = graph_.get<Tuple>(call->args).items;
    if (args[0] != stack_.top() || args[1] == Graph::none()) return;
    auto& object = graph_.edit<Object>(args[0]);
    note_repeated_state(object.state, args[1]);
    object.state = args[1];
    object.state_setter = call->callable;
  }

  void load_appends(const std::vector<Ref>& items) {
    const Ref target = stack_.top();
    const bool generic = graph_.kind(target) == Kind::Object;
    if (!generic) note_lone_item(expect<List>(target, "pickle.stack", "a list").items.size());
    auto& all = generic ? graph_.edit<Object>(target).listitems : graph_.edit<List>(target).items;
    all.insert(all.end(), items.begin(), items.end());
  }

  void load_setitems(const std::vector<Entry>& items) {
    const Ref target = stack_.top();
    const bool generic = graph_.kind(target) == Kind::Object;
    if (!generic) note_lone_item(expect<Dict>(target, "pickle.stack", "a dict").entries.size());
    auto& all = generic ? graph_.edit<Object>(target).dictitems : graph_.edit<Dict>(target).entries;
    all.insert(all.end(), items.begin(), items.end());
    if (!generic) note_batch(items.size());
  }

  void load_additems(const std::vector<Ref>& items) {
    expect<Set>(stack_.top(), "pickle.stack", "a set");
    auto& all = graph_.edit<Set>(stack_.top()).items;
    all.insert(all.end(), items.begin(), items.end());
    note_batch(items.size());
  }

  void load_build(Ref state) {
    const Ref earlier = expect<Object>(stack_.top(), "pickle.build", "an instance").state;
    if (note_repeated_state(earlier, state)) return;
    const auto* old_attributes = graph_.get_if<Dict>(earlier);
    const auto* new_attributes = graph_.get_if<Dict>(state);
    if (old_attributes != nullptr && new_attributes != nullptr) {
      // A second BUILD adds to the attributes of the first.
      std::vector<Entry> all = old_attributes->entries;
      all.insert(all.end(), new_attributes->entries.begin(), new_attributes->entries.end());
      spend(all.size());
      state = graph_.dict(std::move(all));
    }
    if (state != Graph::none()) graph_.edit<Object>(stack_.top()).state = state;
  }

  // See Pickler::save_reduce: only pickle.py gives an object the same state twice.
  bool note_repeated_state(Ref earlier, Ref state) {
    result_.python_flavour |= earlier == state;
    return earlier == state;
  }

  void load_mark() {
    spend(1);
    stack_.push_mark();
  }

  void push(Ref value) {
    spend(1);
    stack_.push(value);
  }

  void put(int64_t index) {
    if (index != memo_.size()) spend(kCostOfCall);
    memo_.put(index, stack_.top());
    if (memo_.size() > static_cast<int64_t>(limits::kObjects)) refuse_objects();
  }

  void fetch(Ref value) {
    if (value.id >= result_.fetched.size()) result_.fetched.resize(graph_.size() * 2);
    result_.fetched[value.id] = true;
    // Python never memoises an int, so a save writes all its bytes at each use.
    if (const auto* big = graph_.get_if<BigInt>(value)) spend(big->bytes.size());
    push(value);
  }

  void spend(uint64_t cost) {
    spent_ += cost;
    if (spent_ > limits::kObjects) refuse_objects();
  }

  Ref str(std::string_view text) {
    if (!is_utf8(text, Surrogates::Allow)) fail("pickle.str", repr(text) + " is not UTF-8");
    return graph_.add(Str{std::string(text)});
  }

  Ref decimal(std::string_view text) { return parsed(from_decimal(graph_, text), "pickle.int"); }

  int64_t decimal_index() {
    return expect<Int>(decimal(now_.bytes), "pickle.memo", "a memo index").value;
  }

  std::vector<Entry> pairs(const std::vector<Ref>& items) const {
    if (items.size() % 2 != 0) fail("pickle.mark", "the last key has no value");
    std::vector<Entry> entries;
    for (size_t i = 0; i < items.size(); i += 2) {
      require_hashable(graph_, items[i]);
      entries.push_back({items[i], items[i + 1]});
    }
    return entries;
  }

  // Only pickle.py follows full batches of a true list or dict with an item that has no MARK.
  void note_lone_item(size_t size_before) {
    const bool lone = now_.op == Op::APPEND || now_.op == Op::SETITEM;
    result_.python_flavour |= lone && size_before != 0 && size_before % kBatchSize == 0;
  }

  // Only pickle.py ends a true dict or set with a full batch.
  void note_batch(size_t size) {
    if (size == kBatchSize) {
      ending_full_.insert(stack_.top());
    } else {
      ending_full_.erase(stack_.top());
    }
  }

  template <class T>
  const T& expect(Ref ref, const char* rule, std::string_view what) const {
    if (const T* value = graph_.get_if<T>(ref)) return *value;
    fail(rule, "expected " + std::string(what) + ", found " + summary(graph_, ref));
  }

  template <class T>
  T parsed(std::optional<T> value, const char* rule) const {
    if (!value) fail(rule, "the argument " + repr(now_.bytes) + " is malformed");
    return std::move(*value);
  }

  [[noreturn]] void fail(const char* rule, const std::string& cause) const {
    throw Error::invalid(rule, std::string(opcode(now_.op).name) + ": " + cause);
  }

  Graph& graph_;
  Scanner scanner_;
  const PersistentLoad& persistent_load_;
  Stack stack_;
  Memo memo_;
  Instruction now_;
  Op previous_ = Op::STOP;
  Op before_previous_ = Op::STOP;
  uint64_t spent_ = 0;
  std::map<int64_t, Ref> extensions_;
  std::set<Ref> ending_full_;
  Unpickled result_;
};

}  // namespace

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
  if (unpickled.unmemoised_bytearray) dialect.python = {3, 9};
}

}  // namespace ptspec::pickle
