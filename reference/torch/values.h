#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "reference/object/graph.h"
#include "reference/torch/value_reader.h"

// The elements of a strided tensor.
namespace ptspec {

Dims contiguous_strides(const Dims& size);

// A contiguous tensor on a storage of its own. `data` is row-major and little-endian.
Ref make_tensor(Graph& graph, DType dtype, Dims size, std::string data);

// Throws Error::invalid unless every element lies inside the storage and the fields fit together.
void check_tensor(const Graph& graph, const Tensor& tensor);
void check_parameter(const Graph& graph, const Parameter& parameter);
void check_view(const StorageView& view, uint64_t elements);

// These two saturate at UINT64_MAX.
uint64_t element_count(const Dims& size);
uint64_t logical_size(const Tensor& tensor);

// Throws if the tensors together expand past limits::expanded_bytes. Call it before reading the
// values of tensors from a file that anyone may have made. Given that file's size, it allows
// more for a large one.
void check_expansion(const Graph& graph, std::span<const Tensor* const> tensors,
                     uint64_t file_bytes = 0);

// The logical values: row-major, little-endian, conj and neg applied. Checks the storage's CRC.
void stream_values(const Graph& graph, const Tensor& tensor, const Blob::Consumer& consume,
                   StorageCache* cache = nullptr);
std::string read_values(const Graph& graph, const Tensor& tensor);

}  // namespace ptspec
