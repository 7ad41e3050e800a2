#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace ptspec::random {

// The decisions that a generator asks for, taken from a seed or from a fuzzer's bytes. The standard
// library's distributions differ between its implementations, so none is used.
//
// C++ leaves the order of a call's arguments open: take one decision in each statement, or use
// braces.
class Choices {
 public:
  explicit Choices(uint64_t seed) : state_(seed) {}
  // Once the bytes run out every decision is 0, which generators treat as the plainest.
  explicit Choices(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  uint64_t bits();
  uint64_t below(uint64_t bound);
  int64_t between(int64_t low, int64_t high);  // Both included.
  bool one_in(uint64_t count) { return below(count) == count - 1; }

  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[below(options.size())];
  }

  template <class Range>
  auto pick(const Range& options) {
    return options[below(options.size())];
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (size_t i = 0; i + 1 < items.size(); ++i) {
      std::swap(items[i], items[i + below(items.size() - i)]);
    }
  }

 private:
  uint64_t take_bytes(uint64_t largest);

  uint64_t state_ = 0;
  std::optional<std::span<const uint8_t>> bytes_;
};

}  // namespace ptspec::random
