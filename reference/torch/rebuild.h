#pragma once

#include <vector>

#include "reference/pickle/history.h"
#include "reference/support/error.h"
#include "reference/torch/checkpoint.h"

namespace ptspec {

// The last step of a load, once every storage has its data and the profile is known. Runs the calls
// of torch's _rebuild_* functions in the order of the pickle, which makes tensor nodes of them.
//
// That loses nothing: a call that torch could have written but that a node cannot give back stays
// a generic object. A call that torch could not run, or to which it would give other values than we
// do, is an Error at its offset in the pickle. Gives findings on what may be tensors of a new kind.
std::vector<Finding> rebuild(Checkpoint& checkpoint, const pickle::History& history);

}  // namespace ptspec
