#pragma once

#include "conformance/inspect/inspection.h"
#include "reference/torch/checkpoint.h"

namespace ptspec::inspect {

// Fills in the nodes and the storages.
void describe_contents(Inspection& inspection, const Checkpoint& checkpoint, Lists lists);

}  // namespace ptspec::inspect
