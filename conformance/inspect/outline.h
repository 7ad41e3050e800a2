#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "conformance/inspect/inspection.h"

// Which lines stand for a tree that is too large to show in full.
namespace ptspec::inspect {

struct Line {
  enum class Kind : uint8_t {
    Open,    // A node; any below it have lines of their own.
    Closed,  // A node, and all below it.
    Prefix,  // The entries whose keys start alike: "layer1.*".
    Rest,    // The entries of a container that have no line.
  };

  Kind kind = Kind::Open;
  size_t depth = 0;
  std::string label;   // Printable.
  size_t node = 0;     // For a prefix, the first of its entries.
  uint64_t times = 1;  // How many like entries were folded into it. The node is the first's.
  // Of one of them.
  uint64_t entries = 0;
  uint64_t tensors = 0;
  uint64_t bytes = 0;
  std::string names;  // For the rest, the first few labels.
};

std::string label_of(const Node& node);

// About `most` lines. Without a limit, one line for each node.
std::vector<Line> outline(const std::vector<Node>& nodes, std::optional<size_t> most);

// For a reader who does the folding: a line for each node, and in a large mapping one for each
// prefix, above its entries. What every module has is left out unless `all`.
std::vector<Line> foldable_outline(const std::vector<Node>& nodes, bool all);

}  // namespace ptspec::inspect
