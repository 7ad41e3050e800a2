// What the unpickler does in place of running a call or a method: it records them in the graph.
#include <utility>

#include "reference/pickle/alike.h"
#include "reference/pickle/hashable.h"
#include "reference/pickle/unpickler.h"

namespace ptspec::pickle {

void Unpickler::call(Object recipe) {
  const size_t count =
      expect<Tuple>(recipe.args, "pickle.reduce", "a tuple of arguments").items.size();
  expect_callable(recipe.callable);
  if (recipe.how == Object::How::Call) check_newobj(recipe.callable, recipe.args);
  spend(kCostOfCall + count / 16);  // Shared arguments are copied or searched once for each call.
  append(graph_.add(std::move(recipe)));
  history_.call(stack_.top(), now_.offset);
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
}

void Unpickler::expect_callable(Ref ref) const {
  if (graph_.kind(ref) != Kind::Object) expect<Global>(ref, "pickle.reduce", "something to call");
}

// The inverse of Pickler::save_nested_global. Any true call has its argument tuple memoised.
Ref Unpickler::nested_global(Ref func, Ref args) {
  if (previous_ != Op::TUPLE2 && previous_ != Op::TUPLE) return {};
  const std::vector<Ref>& items = graph_.get<Tuple>(args).items;
  if (items.size() != 2 || !graph_.is_global(func, "builtins", "getattr")) return {};
  const auto* outer = graph_.get_if<Global>(items[0]);
  const auto* name = graph_.get_if<Str>(items[1]);
  if (outer == nullptr || outer->extension_code != 0 || name == nullptr) return {};
  if (is_singleton_text(name->text)) graph_.adopt_as_interned(items[1]);
  return find_class(outer->module, outer->name + "." + name->text);
}

// The inverse of Pickler::save_state: state_setter(obj, state), whose result is popped.
bool Unpickler::take_as_state_setter(Ref popped) {
  if (previous_ != Op::REDUCE || before_previous_ != Op::TUPLE2 || stack_.size() == 0) return false;
  const auto* setter = graph_.get_if<Object>(popped);
  const auto* object = graph_.get_if<Object>(stack_.top());
  if (setter == nullptr || object == nullptr) return false;
  const std::vector<Ref>& args = graph_.get<Tuple>(setter->args).items;
  if (args[0] != stack_.top() || args[1] == Graph::none()) return false;
  const bool repeats =
      object->state_setter == setter->callable && is_repeat(object->state, args[1]);
  if (object->state && !repeats) return false;

  auto& target = graph_.edit<Object>(change_top(0));
  target.state = args[1];
  target.state_setter = setter->callable;
  return true;
}

// The object on top, which is about to get `items` more items, or a state.
Ref Unpickler::change_top(size_t items) {
  history_.change(stack_, items, now_.offset);
  return stack_.top();
}

void Unpickler::extend(const std::vector<Ref>& items) {
  const Ref target = change_top(items.size());
  const bool generic = graph_.kind(target) == Kind::Object;
  if (!generic) expect<List>(target, "pickle.stack", "a list");
  auto& all = generic ? graph_.edit<Object>(target).listitems : graph_.edit<List>(target).items;
  all.insert(all.end(), items.begin(), items.end());
}

void Unpickler::update(const std::vector<Entry>& items) {
  const Ref target = change_top(items.size());
  const bool generic = graph_.kind(target) == Kind::Object;
  if (!generic) expect<Dict>(target, "pickle.stack", "a dict");
  auto& all = generic ? graph_.edit<Object>(target).dictitems : graph_.edit<Dict>(target).entries;
  all.insert(all.end(), items.begin(), items.end());
}

void Unpickler::set_state(Ref state) {
  const auto& object = expect<Object>(stack_.top(), "pickle.build", "an instance");
  if (state == Graph::none()) return;
  const bool first_or_same = !object.state || is_repeat(object.state, state);
  const auto* old_attributes = graph_.get_if<Dict>(object.state);
  const auto* new_attributes = graph_.get_if<Dict>(state);
  if (object.state_setter || (!first_or_same && (!old_attributes || !new_attributes))) {
    fail("pickle.build",
         "the object has a state already, and only its class knows what a second does");
  }
  if (!first_or_same) {
    std::vector<Entry> all = old_attributes->entries;
    all.insert(all.end(), new_attributes->entries.begin(), new_attributes->entries.end());
    spend(all.size());
    state = graph_.dict(std::move(all));
  }
  graph_.edit<Object>(change_top(0)).state = state;
}

// In a cycle, pickle.py gives an object its state twice. See Pickler::save_reduce.
bool Unpickler::is_repeat(Ref earlier, Ref state) {
  return alike(graph_, earlier, state, [this](uint64_t steps) { spend(steps); });
}

std::vector<Entry> Unpickler::pairs(const std::vector<Ref>& items) const {
  if (items.size() % 2 != 0) fail("pickle.mark", "the last key has no value");
  std::vector<Entry> entries;
  entries.reserve(items.size() / 2);
  for (size_t i = 0; i < items.size(); i += 2) {
    require_hashable(graph_, items[i]);
    entries.push_back({items[i], items[i + 1]});
  }
  return entries;
}

}  // namespace ptspec::pickle
