#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "reference/object/graph.h"

namespace ptspec {

// Finds the keys that no Python dict or set can hold together: 1, 1.0 and True are one key, and so
// are equal strings and tuples. Any other object is equal only to itself.
class RepeatedKeys {
 public:
  explicit RepeatedKeys(const Graph& graph) : graph_(graph) {}

  // The index of the first key that equals an earlier one.
  std::optional<size_t> first_in(const std::vector<Ref>& keys);
  std::optional<size_t> first_in(const std::vector<Entry>& entries);

 private:
  uint32_t number_of(Ref key);  // The same for equal keys, and never 0.
  std::string spelling_of(Ref key);

  const Graph& graph_;
  std::vector<uint32_t> by_ref_;  // Many keys may share one long string or tuple.
  std::unordered_map<std::string, uint32_t> by_spelling_;
  std::vector<uint32_t> last_search_;  // By number: the search that last met the key.
  uint32_t searches_ = 0;
  size_t depth_ = 0;
};

}  // namespace ptspec
