// The opcodes that name globals, call them, and give their results a state.
#include <algorithm>

#include "reference/pickle/python2_names.h"
#include "reference/pickle/unpickler.h"
#include "reference/support/limits.h"

namespace ptspec::pickle {
namespace {

// GLOBAL ends a name at a newline, and Python 2 could read only ASCII there.
int protocol_to_spell(std::string_view name) {
  if (name.find('\n') != std::string_view::npos) return 4;
  return std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; }) ? 1 : 3;
}

}  // namespace

Ref Unpickler::find_class(std::string_view module, std::string_view name) {
  const bool empty_part = ("." + std::string(name) + ".").find("..") != std::string::npos;
  if (module.empty() || empty_part || !is_utf8(module) || !is_utf8(name)) {
    fail("pickle.global", repr(module) + " and " + repr(name) + " do not name a global");
  }
  need_protocol(std::max(protocol_to_spell(module), protocol_to_spell(name)));
  // Below protocol 4, only a Python that writes getattr inline keeps a dotted name as one global.
  result_.inline_getattr |= result_.protocol < 4 && name.find('.') != std::string_view::npos;
  spend(kCostOfCall + (module.size() + name.size()) / 16);
  const GlobalName known =
      result_.protocol < 3 ? to_python3({module, name}) : GlobalName{module, name};
  return graph_.global(known.module, known.name);
}

void Unpickler::load_stack_global() {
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

void Unpickler::load_ext() {
  if (now_.number <= 0) fail("pickle.global", "an extension code must be positive");
  need_protocol(2);
  spend(kCostOfCall);
  Ref& known = extensions_[now_.number];
  if (!known) known = graph_.add(Global{.extension_code = static_cast<uint32_t>(now_.number)});
  push(known);
}

void Unpickler::load_obj() {
  const std::vector<Ref> items = stack_.pop_mark();
  if (items.empty()) fail("pickle.stack", "no class follows the MARK");
  instantiate(items[0], {items.begin() + 1, items.end()});
}

void Unpickler::instantiate(Ref cls, std::vector<Ref> args) {
  const auto how = args.empty() ? Object::How::New : Object::How::Call;
  push_call({how, cls, graph_.tuple(std::move(args))});
}

void Unpickler::load_newobj(Ref kwargs) {
  if (kwargs) expect<Dict>(kwargs, "pickle.reduce", "a dict of keyword arguments");
  const Ref args = stack_.pop();
  push_call({Object::How::New, stack_.pop(), args, kwargs});
}

void Unpickler::load_reduce() {
  const Ref args = stack_.pop();
  const Ref func = stack_.pop();
  if (const Ref nested = nested_global(func, args)) return push(nested);
  push_call({Object::How::Call, func, args});
}

// The pickler looks into the arguments of these two, to write them as NEWOBJ and NEWOBJ_EX.
void Unpickler::check_newobj(Ref func, Ref args) {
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

void Unpickler::expect_callable(Ref ref) const {
  if (graph_.kind(ref) != Kind::Object) expect<Global>(ref, "pickle.reduce", "something to call");
}

// See Pickler::save_nested_global. Any true call has its argument tuple memoised.
Ref Unpickler::nested_global(Ref func, Ref args) {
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

void Unpickler::push_call(Object call) {
  expect<Tuple>(call.args, "pickle.reduce", "a tuple of arguments");
  expect_callable(call.callable);
  if (call.how == Object::How::New) need_protocol(call.kwargs ? 4 : 2);
  if (call.how == Object::How::Call) check_newobj(call.callable, call.args);
  // Shared arguments are copied or searched once for each call.
  spend(kCostOfCall + graph_.get<Tuple>(call.args).items.size() / 16);
  result_.calls.push_back({graph_.add(std::move(call)), now_.offset});
  push(result_.calls.back().object);
}

// See Pickler::save_state. The call's result is dropped, but its effect is the object's state.
void Unpickler::keep_state_setter(Ref popped) {
  const auto* call = graph_.get_if<Object>(popped);
  if (call == nullptr || stack_.size() == 0 || graph_.kind(stack_.top()) != Kind::Object) return;
  const std::vector<Ref>& args = graph_.get<Tuple>(call->args).items;
  if (args[0] != stack_.top() || args[1] == Graph::none()) return;
  auto& object = graph_.edit<Object>(args[0]);
  note_repeated_state(object.state, args[1]);
  object.state = args[1];
  object.state_setter = call->callable;
}

void Unpickler::load_build(Ref state) {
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
bool Unpickler::note_repeated_state(Ref earlier, Ref state) {
  result_.python_flavour |= earlier == state;
  return earlier == state;
}

}  // namespace ptspec::pickle
