#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "reference/object/torch_values.h"

// Storage data that owes nothing to the user's file. Counts are in elements.
namespace ptspec::shrink {

// 1, 2, 3 for series 0, then 11, 12, 13 for series 1, so that a mix-up of storages shows.
BlobPtr counting_data(DType dtype, uint64_t count, uint64_t series = 0);
// With both signs and every bit in use.
BlobPtr scrambled_data(DType dtype, uint64_t count, uint64_t series = 0);
BlobPtr index_data(DType dtype, const Dims& indices);

// True for what these functions give.
bool is_neutral_data(const Blob& data);

// The same kind of data in another length. The user's own can only be truncated.
BlobPtr resized_data(const BlobPtr& data, uint64_t bytes);

// Python for a tensor of rank 1 with this data, if it is counting data of this dtype.
std::optional<std::string> counting_source(const Blob& data, DType dtype);

// The first NaN, infinity or subnormal number among the elements from `first` up to `end`.
std::optional<uint64_t> first_odd_float(const Blob& data, DType dtype, uint64_t first,
                                        uint64_t end);

}  // namespace ptspec::shrink
