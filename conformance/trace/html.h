#pragma once

#include "conformance/trace/trace.h"
#include "reference/support/sink.h"

namespace ptspec::trace {

// More rows than this would stall a browser. The page says when it leaves some out.
inline constexpr size_t kMostPageRows = 100'000;

// One page that needs no other file, in which the steps, the bytes and the memo highlight each
// other.
void write_html(const Trace& trace, Sink& sink);

// The same, opened at one object, with the rows that excerpt_at() gives.
void write_html_at(const Trace& trace, Ref object, Sink& sink);

}  // namespace ptspec::trace
