#pragma once

#include "conformance/random/choices.h"
#include "conformance/random/features.h"
#include "reference/torch/checkpoint.h"

// The one generator behind `ptspec explore`, the differential properties and the differential
// fuzzer.
namespace ptspec::random {

struct Plan {
  Features allowed;
  Profile base;   // Its release decides what may occur; container, protocol and options are drawn.
  int size = 24;  // About how many values, at most.
  // Also what no tag names: pickle.py, a prefix, torch's own string objects, and values that torch
  // refuses to save or to load.
  bool internals = false;
  bool large = true;  // Also containers of hundreds of items, and lengths near 65,536.
};

// The tags whose graphs say exactly what the live object is.
const Features& exact_features();

// Those, and "numpy" and "modules". With `internals` they are calls that make real objects of those
// kinds, and of Python's library.
const Features& all_features();

// False when the graph holds such a call, so that only a capture of its result can be saved.
bool is_exact(const Checkpoint& checkpoint);

// Steers by the allowed tags, but may by chance need another; features_of() tells.
Checkpoint generate(Choices& choices, const Plan& plan);

}  // namespace ptspec::random
