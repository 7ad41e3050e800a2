#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "reference/object/graph.h"

namespace ptspec {

// For reading many tensors of one graph. Each column of a matrix spans the whole storage, so once
// views have read a storage twice over, this holds it in memory for the others.
class StorageCache {
 public:
  // Counts a read that would cost `cost` bytes. Null unless the storage is held.
  std::shared_ptr<const std::string> before_reading(const Graph& graph, Ref storage, uint64_t cost);

 private:
  struct Use {
    uint64_t cost = 0;
    std::shared_ptr<const std::string> held;
  };

  std::map<Ref, Use> uses_;
  uint64_t held_bytes_ = 0;
};

// Gives a tensor's logical values piece by piece. It needs under 1 MiB for a tensor that runs
// through its storage in order, and for one that does not, such as a transposed or an overlapping
// one, 40 MiB or a sixth of the tensor, whichever is more.
class ValueReader {
 public:
  // Checks the tensor, and its storage's CRC.
  ValueReader(const Graph& graph, const Tensor& tensor, StorageCache* cache = nullptr);
  ~ValueReader();
  ValueReader(const ValueReader&) = delete;
  ValueReader& operator=(const ValueReader&) = delete;

  // Some whole elements, valid until the next call. Empty after the last.
  std::string_view next();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace ptspec
