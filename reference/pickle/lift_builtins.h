#pragma once

#include "reference/pickle/unpickle.h"

namespace ptspec::pickle {

// Early protocols have no opcode for bytes, bytearray, set and frozenset, and write calls instead.
// Turns each such call back into its value, provided that saving the value gives the same call.
void lift_builtins(Graph& graph, const Unpickled& unpickled);

// True if the object is a call and nothing more: no items, no state, no arguments that it shares.
bool is_bare_call(const Object& object);

}  // namespace ptspec::pickle
