#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "reference/object/ref.h"

// The two memories of the unpickler. Each throws an Error without a place when it is misused.
namespace ptspec::pickle {

// Nothing below the newest mark can be reached until that mark is popped.
class Stack {
 public:
  void push(Ref value) { values_.push_back(value); }
  void push_fetched(Ref value);  // An object that was made earlier.
  void push_mark() { marks_.push_back(static_cast<uint32_t>(values_.size())); }

  size_t size() const { return values_.size() - (marks_.empty() ? 0 : marks_.back()); }
  Ref top() const;
  Ref pop();
  std::vector<Ref> pop(size_t count);
  std::vector<Ref> pop_mark();
  bool has_mark() const { return !marks_.empty(); }

  // For those who watch the machine: the whole stack from the bottom, whatever the marks.
  std::span<const Ref> all() const { return values_; }
  bool is_fetched(size_t place) const;

 private:
  void require(size_t count) const {
    if (size() < count) refuse(count);
  }
  [[noreturn]] void refuse(size_t count) const;
  void shrink_to(size_t height);

  std::vector<Ref> values_;
  std::vector<uint32_t> marks_;
  std::vector<uint32_t> fetched_;  // Places, rising.
};

// Python's picklers count up from 0, but any index is legal, and must not size an array.
class Memo {
 public:
  void put(int64_t index, Ref value);
  Ref get(int64_t index) const;
  int64_t size() const { return static_cast<int64_t>(counted_.size() + scattered_.size()); }

 private:
  std::vector<Ref> counted_;
  std::map<int64_t, Ref> scattered_;
};

}  // namespace ptspec::pickle
