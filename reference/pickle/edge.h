#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "reference/object/walk.h"

namespace ptspec::pickle {

// How the pickler got to an object. It changes no byte, and becomes text only for an observer.
struct Edge {
  std::string_view name;  // ".state"
  std::optional<size_t> index;
  Ref key;

  std::string text(const Graph& graph) const {
    if (key) return subscript(graph, key);
    return std::string(name) + (index ? "[" + std::to_string(*index) + "]" : "");
  }
};

}  // namespace ptspec::pickle
