#pragma once

#include <optional>

#include "reference/object/graph.h"
#include "reference/support/error.h"
#include "reference/torch/profile.h"

namespace ptspec {

// An object and the way to write it: together they decide every byte of a file.
struct Checkpoint {
  Graph graph;
  Ref root = Graph::none();
  Profile profile;
  // Set by a load if the file does something that the graph cannot say. A save would lose that, and
  // so refuses while this is set.
  std::optional<Finding> omission = {};
  // The size of the file that it was loaded from. Limits grow with that.
  uint64_t file_bytes = 0;
};

}  // namespace ptspec
