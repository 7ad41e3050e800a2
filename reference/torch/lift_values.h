#pragma once

#include "reference/pickle/history.h"

namespace ptspec {

// Turns the call `ref` into a torch.Size, a device or a layout, if it makes one and saving that
// value gives the same call.
void lift_torch_value(Graph& graph, Ref ref, const pickle::History& history);

}  // namespace ptspec
