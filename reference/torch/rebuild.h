#pragma once

#include "reference/pickle/unpickle.h"
#include "reference/torch/checkpoint.h"
#include "reference/torch/evidence.h"

namespace ptspec {

// The last step of a load, once every storage has its data. Lifts the calls of torch's _rebuild_*
// functions into tensor nodes, and settles the profile's release and dialect.
//
// Lifting loses nothing: a call that torch could have written but that a node cannot give back
// stays a generic object. A call that torch could not run is an Error, at its offset in the pickle.
void rebuild(Checkpoint& checkpoint, const pickle::Unpickled& unpickled, ReleaseEvidence evidence);

}  // namespace ptspec
