#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>

#include "reference/object/graph.h"

// numpy's arrays and scalars. In a graph they stay the calls that the file has.
namespace ptspec {

// An array of bools or numbers, as the file stores it.
struct NumpyArray {
  std::string dtype;  // "float32". Only "float128" and the like are no DType.
  size_t itemsize = 0;
  bool big_endian = false;
  Dims size;
  Dims stride;  // In elements.
  Ref data;
};

// What an array's __reduce__ gave. Absent for anything else, and for the form of protocol 5.
struct NumpyRecipe {
  Ref args;        // They start with the class.
  Ref state;       // It holds the shape, the dtype and the data.
  Ref attributes;  // Only dill saves them.
};
std::optional<NumpyRecipe> numpy_recipe(const Graph& graph, Ref ref);

// Absent for anything else, such as an array of strings.
std::optional<NumpyArray> as_numpy_array(const Graph& graph, Ref ref);
// A number such as numpy.float64(0.5), as an array of rank 0.
std::optional<NumpyArray> as_numpy_scalar(const Graph& graph, Ref ref);

// The elements of an array of Python objects, in row-major order. Empty for anything else.
std::span<const Ref> numpy_objects(const Graph& graph, Ref ref);

// The storages made for earlier arrays, by their data, its size and the width of its swapped
// numbers. With it, arrays that share their data share a storage, as check_expansion() needs.
using ArrayStorages = std::map<std::tuple<Ref, uint64_t, size_t>, Ref>;

// Adds a Tensor with the array's logical values. It reads the array's bytes in place, so they must
// not change while it is in use. Where torch lacks the dtype, it is a uint8 tensor whose last
// dimension holds the bytes of one element. Throws Error::invalid if the data do not fit the shape.
Ref add_as_tensor(Graph& graph, const NumpyArray& array, ArrayStorages* known = nullptr);

}  // namespace ptspec
