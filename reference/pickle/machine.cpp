#include "reference/pickle/machine.h"

#include <fmt/format.h>

#include <algorithm>

#include "reference/support/error.h"

namespace ptspec::pickle {

void Stack::push_fetched(Ref value) {
  fetched_.push_back(static_cast<uint32_t>(values_.size()));
  push(value);
}

bool Stack::is_fetched(size_t place) const { return std::ranges::binary_search(fetched_, place); }

void Stack::shrink_to(size_t height) {
  values_.erase(values_.begin() + static_cast<ptrdiff_t>(height), values_.end());
  while (!fetched_.empty() && fetched_.back() >= height) fetched_.pop_back();
}

void Stack::refuse(size_t count) const {
  throw Error::invalid("pickle.stack",
                       fmt::format("the opcode needs {} on the stack, which holds {}{}", count,
                                   size(), has_mark() ? " above the last MARK" : ""));
}

Ref Stack::top() const {
  require(1);
  return values_.back();
}

Ref Stack::pop() {
  const Ref value = top();
  shrink_to(values_.size() - 1);
  return value;
}

std::vector<Ref> Stack::pop(size_t count) {
  require(count);
  const auto first = values_.end() - static_cast<ptrdiff_t>(count);
  std::vector<Ref> popped(first, values_.end());
  shrink_to(values_.size() - count);
  return popped;
}

std::vector<Ref> Stack::pop_mark() {
  if (!has_mark()) throw Error::invalid("pickle.mark", "the opcode needs a MARK, and none is open");
  std::vector<Ref> popped = pop(size());
  marks_.pop_back();
  return popped;
}

void Memo::put(int64_t index, Ref value) {
  if (index < 0)
    throw Error::invalid("pickle.memo", fmt::format("memo index {} is negative", index));
  if (index < std::ssize(counted_)) {
    counted_[index] = value;
  } else if (index == std::ssize(counted_)) {
    counted_.push_back(value);
    if (!scattered_.empty()) scattered_.erase(index);
  } else {
    scattered_[index] = value;
  }
}

Ref Memo::get(int64_t index) const {
  if (index >= 0 && index < std::ssize(counted_)) return counted_[index];
  if (const auto found = scattered_.find(index); found != scattered_.end()) return found->second;
  throw Error::invalid("pickle.memo", fmt::format("nothing was put at memo index {}", index));
}

}  // namespace ptspec::pickle
