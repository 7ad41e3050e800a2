#pragma once

#include <cstdint>
#include <vector>

#include "reference/torch/checkpoint.h"

namespace ptspec::shrink {

// A storage with all that uses it, other than as a part of a sparse, nested or quantised tensor.
struct StorageUsers {
  Ref storage;
  DType dtype = DType::UInt8;  // Of its first user.
  std::vector<Ref> tensors;
  std::vector<Ref> bare;  // Itself or a TypedStorage, where it is a value in its own right.
};

// In the order of their first use.
std::vector<StorageUsers> storage_users(const Checkpoint& checkpoint);

// The bytes of a storage up to the last that the tensor shows.
uint64_t end_in_bytes(const Tensor& tensor);

bool is_row_major(const Tensor& tensor);

// float32 with two elements, on a storage of its own: what every tensor shrinks towards.
Ref add_plain_tensor(Graph& graph, uint64_t series);

}  // namespace ptspec::shrink
