#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "reference/object/ref.h"

// The two memories of the unpickler. Each throws an Error without a place when it is misused.
namespace ptspec::pickle {

// Nothing below the newest mark can be reached until that mark is popped.
class Stack {
 public:
  void push(Ref value) { values_.push_back(value); }
  void push_mark() { marks_.push_back(static_cast<uint32_t>(values_.size())); }

  size_t size() const { return values_.size() - (marks_.empty() ? 0 : marks_.back()); }
  Ref top() const;
  Ref pop();
  std::vector<Ref> pop(size_t count);
  std::vector<Ref> pop_mark();
  bool has_mark() const { return !marks_.empty(); }

 private:
  void require(size_t count) const;

  std::vector<Ref> values_;
  std::vector<uint32_t> marks_;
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
