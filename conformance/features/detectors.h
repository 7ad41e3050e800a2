#pragma once

#include <string_view>

#include "conformance/features/features.h"
#include "reference/object/graph.h"

// The parts of of_checkpoint(). Each adds to `found`.
namespace ptspec::tags {

inline void tag(Features& found, std::string_view name, bool applies = true) {
  if (applies && !found.contains(name)) found.emplace(name);
}

// What the values are, wherever they sit.
void tag_values(Features& found, const Graph& graph, Ref root);

// How the rows of the adapter protocol are reached.
void tag_paths(Features& found, const Graph& graph, Ref root);

// How a strided tensor lies in its storage.
void tag_view(Features& found, const Graph& graph, const Tensor& tensor);

void tag_text(Features& found, std::string_view text);

inline bool is_wide(int64_t number) { return number < INT32_MIN || number > INT32_MAX; }

// Whether the module belongs to torch, numpy or Python itself.
bool is_known_module(std::string_view module);

}  // namespace ptspec::tags
