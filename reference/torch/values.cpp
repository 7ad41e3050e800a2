#include "reference/torch/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/torch/dtype.h"
#include "reference/torch/extent.h"

namespace ptspec {

Dims contiguous_strides(const Dims& size) {
  Dims stride(size.size());
  uint64_t step = 1;
  for (size_t i = size.size(); i-- > 0;) {
    stride[i] = static_cast<int64_t>(std::min<uint64_t>(step, INT64_MAX));
    step = saturating_product(step, std::max<int64_t>(size[i], 1));
  }
  return stride;
}

Ref make_tensor(Graph& graph, DType dtype, Dims size, std::string data) {
  Tensor tensor{.dtype = dtype, .size = std::move(size)};
  tensor.stride = contiguous_strides(tensor.size);
  if (logical_size(tensor) != data.size()) {
    throw Error::usage(fmt::format("this {} tensor takes {} bytes, not {}", to_string(dtype),
                                   logical_size(tensor), data.size()));
  }
  tensor.storage = graph.add(Storage{memory_blob(std::move(data))});
  return graph.add(std::move(tensor));
}

uint64_t element_count(const Dims& size) {
  uint64_t count = 1;
  for (const int64_t dim : size) count = saturating_product(count, dim);
  return count;
}

uint64_t logical_size(const Tensor& tensor) {
  return saturating_product(element_count(tensor.size), info(tensor.dtype).itemsize);
}

void check_expansion(const Graph& graph, std::span<const Tensor* const> tensors,
                     uint64_t file_bytes) {
  std::set<Ref> storages;
  uint64_t stored = 0;
  uint64_t expanded = 0;
  for (const Tensor* tensor : tensors) {
    if (storages.insert(tensor->storage).second)
      stored += graph.get<Storage>(tensor->storage).data->size();
    expanded = saturating_sum(expanded, logical_size(*tensor));
  }
  const uint64_t most = kExpansionLimit.value_or(limits::expanded_bytes(stored, file_bytes));
  if (expanded <= most) return;
  throw kExpansionLimit.passed(fmt::format(
      "the tensors expand {} stored bytes to {} bytes of elements, past the limit of {}", stored,
      expanded, most));
}

void stream_values(const Graph& graph, const Tensor& tensor, const Blob::Consumer& consume,
                   StorageCache* cache) {
  check_tensor(graph, tensor);
  // The usual tensor is its storage, whose CRC is then checked in the same pass.
  const Blob& storage = *graph.get<Storage>(tensor.storage).data;
  const bool as_stored = logical_size(tensor) == storage.size() && !tensor.conj && !tensor.neg &&
                         info(tensor.dtype).packing == 1 &&
                         tensor.stride == contiguous_strides(tensor.size);
  if (as_stored) return storage.stream(consume);
  ValueReader reader(graph, tensor, cache);
  for (std::string_view piece = reader.next(); !piece.empty(); piece = reader.next())
    consume(piece);
}

std::string read_values(const Graph& graph, const Tensor& tensor) {
  std::string bytes;
  stream_values(graph, tensor, [&](std::string_view chunk) { bytes += chunk; });
  return bytes;
}

}  // namespace ptspec
