#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "conformance/support/element_text.h"
#include "reference/object/graph.h"
#include "reference/support/limits.h"
#include "reference/torch/dtype.h"

// The little-endian elements of a tensor, as bytes.
namespace ptspec::runner {

// All in bytes, since a mistaken view need not fall on elements.
struct ByteView {
  size_t itemsize = 1;
  int64_t offset = 0;
  Dims size;
  Dims stride;
};

// From counts of elements, which may be absurd.
ByteView view_of(size_t itemsize, int64_t offset, const Dims& size, const Dims& stride);

// What becomes of bytes that lie outside the storage.
enum class Overrun : bool { Cut, Zeros };

// Whether this many bytes are few enough to hold, and to work out again for each known mistake.
inline bool are_few(uint64_t bytes) { return bytes <= 2 * limits::kMiB; }

// Row-major.
std::string gather(std::string_view storage, const ByteView& view, Overrun overrun = Overrun::Cut);

// These three hold little in memory, whatever the size of the tensor.
BlobPtr spooled_values(const Graph& graph, const Tensor& tensor);
// The values of `tensor` on this storage. Where it leaves the storage, some are left out.
BlobPtr gather(const BlobPtr& storage, Tensor tensor);
// float16 or bfloat16 as float32, exactly.
BlobPtr widen(DType dtype, const Blob& bytes);

// Applies `change` to each T in turn, and joins what it gives.
template <class T, class Change>
std::string map_elements(std::string_view bytes, Change change) {
  std::string result;
  for (; bytes.size() >= sizeof(T); bytes.remove_prefix(sizeof(T))) {
    T element;
    bytes.copy(reinterpret_cast<char*>(&element), sizeof(T));
    const auto changed = change(element);
    result.append(reinterpret_cast<const char*>(&changed), sizeof(changed));
  }
  return result;
}

// "element [1, 0] should be 3, and is 4", for bytes that differ.
std::string first_differing_element(DType dtype, const Dims& shape, const Blob& expected,
                                    const Blob& actual);

// "1, 2, 3, ..."
std::string first_elements(DType dtype, const Blob& values);

}  // namespace ptspec::runner
