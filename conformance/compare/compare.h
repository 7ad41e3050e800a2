#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reference/torch/checkpoint.h"

// Whether two checkpoints hold the same value.
namespace ptspec {

// Each level demands all that the one before it does.
enum class Sameness : uint8_t {
  // Kinds, contents and the order of mappings. Tensors by dtype, shape, requires_grad and logical
  // values; floats by their bits; sets in any order; numeric numpy arrays and scalars by dtype,
  // shape and logical values.
  Values,
  // The same tensors share a storage, and the same mutable objects are one object.
  Sharing,
  // Offsets, strides, conj and neg bits, devices, and every byte of every storage.
  Layout,
};

struct ValueDifference {
  std::string path;     // As Python would index it; empty for the saved object itself.
  std::string message;  // "element [1, 0]: 3 against 4", with the first checkpoint's side first.
};

std::string to_string(const ValueDifference& difference);

// The first difference in the order of a save. Profiles and the identity of strings never count.
// Throws Error for a wrong CRC, and past a limit.
std::optional<ValueDifference> compare(const Checkpoint& a, const Checkpoint& b,
                                       Sameness sameness = Sameness::Values);

struct TensorDifferences {
  size_t in_both = 0;
  std::vector<ValueDifference>
      differing;  // Each with its first element and its largest difference.
  std::vector<std::string> only_in_first;
  std::vector<std::string> only_in_second;
};

// Pairs the tensors and arrays of list_object_tensors() by their paths, and compares each pair by
// dtype, shape and values. Throws as that and compare() do.
TensorDifferences compare_tensors(const Checkpoint& a, const Checkpoint& b);

}  // namespace ptspec
