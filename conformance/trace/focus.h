#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "conformance/trace/trace.h"

namespace ptspec::trace {

// Few enough rows to show at once, however long the trace is.
struct Excerpt {
  std::vector<Row> rows;
  std::optional<size_t> focus;  // Absent if no row stands for the object.
  bool whole = true;
};

// The first rows, which fill the memo; the steps that lead to the object; and the rows around it.
// `object` is a tensor or a storage of the graph that load() gives for the file.
Excerpt excerpt_at(const Trace& trace, Ref object);

}  // namespace ptspec::trace
