#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "reference/object/graph.h"

// Finding the tensors in a graph.
namespace ptspec {

// A string key or an attribute's name; an integer key or an index.
struct PathElement {
  std::string text;  // Decimal for an integer.
  bool is_integer = false;

  friend auto operator<=>(const PathElement&, const PathElement&) = default;
};

using Path = std::vector<PathElement>;

std::string dotted(const Path& path);     // model.fc.weight
std::string to_string(const Path& path);  // ['model']['fc.weight']

struct FoundTensor {
  Path path;
  Ref ref;                        // What sits at the path: perhaps a Parameter or a Subclassed.
  const Tensor* dense = nullptr;  // The Tensor inside it; null for the other forms.
};

// Looks through Parameter and Subclassed to the tensor itself, of any form. Absent for a
// non-tensor.
Ref unwrap_tensor(const Graph& graph, Ref ref);
// Looks through one such wrapper. Absent for anything else.
Ref wrapped_tensor(const Graph& graph, Ref ref);

// The tensors that mappings, lists and tuples lead to, once for each path. A container is not
// entered again from inside itself. Throws past limits::path_steps.
std::vector<FoundTensor> list_all_tensors(const Graph& graph, Ref root);

// Those of them that are strided, have data, and are not quantised: the adapter protocol's rows.
std::vector<FoundTensor> list_tensors(const Graph& graph, Ref root);

// The graph that was searched must outlive this, and not change.
struct ObjectTensors {
  // That graph, and a Tensor for each numpy array. Read the values of the rows through this one.
  Graph graph;
  // The rows of list_tensors(), and those for dense tensors inside objects and for numpy arrays.
  // For an array, `ref` is the array and `dense` a tensor with its values.
  std::vector<FoundTensor> rows;
  // Sparse, quantised, nested, meta and wrapper tensors, and arrays of a dtype that torch lacks.
  // The `dense` of such an array holds its bytes; see add_as_tensor().
  std::vector<FoundTensor> others;
};

// Every tensor and numeric numpy array, wherever it sits, under the paths that SPEC.md gives in
// "Tensors inside objects". Throws past limits::path_steps, and for an array that lacks its data.
ObjectTensors list_object_tensors(const Graph& graph, Ref root);

// The same tensors and arrays, each once and without a path.
std::vector<Ref> distinct_tensors(const Graph& graph, Ref root);

// For each container, object and tensor, by its id, the one from which that walk first comes to it.
// Absent for the root and for plain values.
std::vector<Ref> first_holders(const Graph& graph, Ref root);

// The entries of a dict, OrderedDict, defaultdict, Counter or dict subclass as Python would have
// them, so a repeated key keeps its first place and its last value. Empty for anything else.
std::vector<Entry> mapping_entries(const Graph& graph, Ref ref);

}  // namespace ptspec
