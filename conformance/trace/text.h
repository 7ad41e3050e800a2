#pragma once

#include "conformance/trace/trace.h"
#include "reference/support/sink.h"

namespace ptspec::trace {

// One line for each row, indented by its depth.
void write_text(const Trace& trace, Sink& sink);

}  // namespace ptspec::trace
