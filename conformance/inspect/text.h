#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "conformance/inspect/inspection.h"

namespace ptspec::inspect {

// For a terminal. The tree is folded to `tree_lines`, which is at least 1; without that, nothing
// is folded or left out. `name` is the file's.
std::string to_text(const Inspection& inspection, std::string_view name,
                    std::optional<size_t> tree_lines);

}  // namespace ptspec::inspect
