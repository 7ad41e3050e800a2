#pragma once

#include "reference/object/graph.h"
#include "reference/torch/profile.h"

namespace ptspec {

// An object and the way to write it: together they decide every byte of a file.
struct Checkpoint {
  Graph graph;
  Ref root = Graph::none();
  Profile profile;
};

}  // namespace ptspec
