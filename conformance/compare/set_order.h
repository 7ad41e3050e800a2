#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "reference/object/graph.h"

namespace ptspec {

// Puts the items of sets in an order that depends on their values alone, so that two equal sets can
// be compared item by item.
class SetOrder {
 public:
  explicit SetOrder(const Graph& graph) : graph_(graph) {}

  std::vector<Ref> sorted(std::vector<Ref> items);

 private:
  size_t fingerprint(Ref ref, uint32_t depth);
  size_t own_fingerprint(Ref ref) const;

  const Graph& graph_;
  std::unordered_map<uint64_t, size_t> known_;  // By depth and Ref.
};

}  // namespace ptspec
