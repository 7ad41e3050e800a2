// The opcodes that fill containers, and what their batches give away about the pickler.
#include "reference/pickle/lift_builtins.h"
#include "reference/pickle/unpickler.h"

namespace ptspec::pickle {

void Unpickler::load_appends(const std::vector<Ref>& items) {
  const Ref target = stack_.top();
  const bool generic = graph_.kind(target) == Kind::Object;
  if (!generic) note_lone_item(expect<List>(target, "pickle.stack", "a list").items.size());
  auto& all = generic ? graph_.edit<Object>(target).listitems : graph_.edit<List>(target).items;
  all.insert(all.end(), items.begin(), items.end());
}

void Unpickler::load_setitems(const std::vector<Entry>& items) {
  const Ref target = stack_.top();
  const bool generic = graph_.kind(target) == Kind::Object;
  if (!generic) note_lone_item(expect<Dict>(target, "pickle.stack", "a dict").entries.size());
  auto& all = generic ? graph_.edit<Object>(target).dictitems : graph_.edit<Dict>(target).entries;
  all.insert(all.end(), items.begin(), items.end());
  if (!generic) note_batch(items.size());
}

void Unpickler::load_additems(const std::vector<Ref>& items) {
  expect<Set>(stack_.top(), "pickle.stack", "a set");
  auto& all = graph_.edit<Set>(stack_.top()).items;
  all.insert(all.end(), items.begin(), items.end());
  note_batch(items.size());
}

std::vector<Entry> Unpickler::pairs(const std::vector<Ref>& items) const {
  if (items.size() % 2 != 0) fail("pickle.mark", "the last key has no value");
  std::vector<Entry> entries;
  for (size_t i = 0; i < items.size(); i += 2) {
    require_hashable(graph_, items[i]);
    entries.push_back({items[i], items[i + 1]});
  }
  return entries;
}

// Only pickle.py follows full batches of a true list or dict with an item that has no MARK.
void Unpickler::note_lone_item(size_t size_before) {
  const bool lone = now_.op == Op::APPEND || now_.op == Op::SETITEM;
  result_.python_flavour |= lone && size_before != 0 && size_before % kBatchSize == 0;
}

// Only pickle.py ends a true dict or set with a full batch.
void Unpickler::note_batch(size_t size) {
  if (size == kBatchSize) {
    ending_full_.insert(stack_.top());
  } else {
    ending_full_.erase(stack_.top());
  }
}

}  // namespace ptspec::pickle
