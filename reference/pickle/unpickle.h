#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "reference/object/graph.h"
#include "reference/pickle/dialect_detector.h"
#include "reference/pickle/history.h"
#include "reference/support/blob.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"

// Reads a pickle into a graph. Nothing is imported or called: a call stays an Object.
namespace ptspec::pickle {

struct Unpickled {
  Ref root;
  uint64_t end = 0;  // Just past STOP.
  History history;
  DialectEvidence dialect;
  std::optional<Finding> omission;  // What the pickle does and the graph cannot say.
};

// Gives the object that a persistent id stands for.
using PersistentLoad = std::function<Ref(Ref pid)>;

// Throws an Error whose offset counts from the start of `source`.
Unpickled unpickle(Graph& graph, const Blob& source, uint64_t start = 0,
                   const PersistentLoad& persistent_load = {}, Budget budget = Budget());

}  // namespace ptspec::pickle
