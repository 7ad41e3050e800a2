#pragma once

#include <cstdint>
#include <optional>

#include "reference/support/error.h"
#include "reference/torch/tensors.h"

// Listing tensors for a caller that would rather have some rows than none.
namespace ptspec {

enum class TensorScope : uint8_t { Containers, Objects };

struct TensorListing {
  ObjectTensors tensors;
  // Present if a limit was passed. Each tensor then has only its first path, and if even those are
  // too long together, the longest are left out.
  std::optional<Finding> refusal;
};

// What list_tensors() or list_object_tensors() gives, as far as the limit on paths allows for a
// file of this size.
TensorListing list_tensors_within_limit(const Graph& graph, Ref root, TensorScope scope,
                                        uint64_t file_bytes);

}  // namespace ptspec
