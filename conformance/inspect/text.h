#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/inspect/inspection.h"
#include "conformance/inspect/outline.h"

namespace ptspec::inspect {

// For a terminal. The tree is folded to `tree_lines`, which is at least 1; without that, nothing
// is folded or left out. `name` is the file's.
std::string to_text(const Inspection& inspection, std::string_view name,
                    std::optional<size_t> tree_lines);

struct Section {
  std::string heading;  // "Written by"
  std::vector<std::string> lines;
};

// The same words, for a page to lay out.
struct Parts {
  std::string summary;  // "ZIP checkpoint, 3.21 kB"
  std::vector<Line> tree;
  std::vector<std::string> descriptions;  // One for each line of the tree.
  std::vector<Section> sections;
};

// The tree is that of foldable_outline().
Parts to_parts(const Inspection& inspection, bool all);

}  // namespace ptspec::inspect
