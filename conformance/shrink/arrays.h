#pragma once

#include <cstdint>
#include <optional>

#include "reference/object/graph.h"

// Editing numpy arrays of any dtype, which a graph holds as calls.
namespace ptspec::shrink {

struct ArrayParts {
  Ref tuple;  // Holds the other two.
  size_t shape_index = 0;
  size_t data_index = 0;
  Dims shape;
  Ref data;            // Bytes in one of their forms, or a List of objects.
  uint64_t bytes = 0;  // Of the data; 0 for a list.
  std::optional<DType> dtype;
};

// Absent for what is no array.
std::optional<ArrayParts> array_parts(const Graph& graph, Ref ref);

// Gives the array neutral data in a shape of no more elements. A list keeps its first objects.
void reshape_array(Graph& graph, Ref ref, const Dims& shape);

bool has_neutral_data(const Graph& graph, const ArrayParts& array);

}  // namespace ptspec::shrink
