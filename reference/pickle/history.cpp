#include "reference/pickle/history.h"

namespace ptspec::pickle {
namespace {

Ref top_of(const Stack& stack, size_t height) {
  return height == 0 ? Ref{} : stack.all()[height - 1];
}

Ref made_at(const Stack& stack, size_t place) {
  return stack.is_fetched(place) ? Ref{} : stack.all()[place];
}

}  // namespace

void History::share(Ref object) {
  if (object.id >= shared_.size()) shared_.resize(size_t{object.id} * 2 + 1);
  shared_[object.id] = true;
}

// An object that is not shared is in no call's arguments yet, so most changes need no entry.
void History::change(const Stack& stack, size_t items, uint64_t offset) {
  const Ref object = stack.top();
  if (is_shared(object)) last_change_in_cycle_ = offset;
  if (!is_shared(object) && gaps_.empty()) return;
  Change& change = changes_[object.id];
  change.offset = offset;
  if (change.popped) change.late_items = 0;
  change.popped = false;
  if (!stack.is_fetched(stack.all().size() - 1)) return;
  change.fetched = has_late_changes_ = true;
  change.late_items += items;
}

void History::drop(const std::vector<Ref>& popped, const Stack& stack, uint64_t offset) {
  const size_t height = stack.all().size();
  while (!open_.empty() && open_.back().height > height) open_.pop_back();
  if (open_.empty() || open_.back().height < height) {
    open_.push_back({gaps_.size(), height, top_of(stack, height)});
    gaps_.push_back({.below = height == 0 ? Ref{} : made_at(stack, height - 1)});
  }
  open_.back().covered = false;
  Gap& gap = gaps_[open_.back().index];
  gap.above = {};
  for (const Ref value : popped) {
    gap.drops.push_back({value, offset});
    const auto change = changes_.find(value.id);
    if (change != changes_.end()) change->second.popped = change->second.fetched;
  }
}

// What is left below the result is as good as popped.
void History::stop(const Stack& stack, uint64_t offset) {
  const std::span<const Ref> left = stack.all().first(stack.all().size() - 1);
  if (left.empty()) return;
  drop({left.begin(), left.end()}, Stack(), offset);
  gaps_[open_.back().index].above = made_at(stack, left.size());
  open_.clear();
}

// The neighbour above a gap is the last object to lie at its height, before an opcode takes it.
void History::follow_gaps(const Stack& stack) {
  for (const size_t height = stack.all().size(); !open_.empty(); open_.pop_back()) {
    OpenGap& open = open_.back();
    Gap& gap = gaps_[open.index];
    if (height > open.height) {
      gap.above = made_at(stack, open.height);
      if (!open.covered && !gap.above && !gap.drops.empty()) {
        gap.drops.back().replacement = stack.all()[open.height];
      }
      open.covered = true;
      return;
    }
    if (!open.covered && height == open.height && top_of(stack, height) == open.under) return;
  }
}

const History::Change* History::last_change(Ref ref) const {
  const auto found = changes_.find(ref.id);
  return found == changes_.end() ? nullptr : &found->second;
}

bool History::changed_after(Ref ref, uint64_t offset) const {
  const Change* change = is_shared(ref) ? last_change(ref) : nullptr;
  return change != nullptr && change->offset > offset;
}

}  // namespace ptspec::pickle
