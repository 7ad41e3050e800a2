#pragma once

#include "conformance/trace/row.h"
#include "reference/torch/checkpoint.h"

namespace ptspec::trace {

// Saves to nowhere, and gives each step and each write as a row.
void list_steps(const Checkpoint& checkpoint, const RowConsumer& consume);

}  // namespace ptspec::trace
