#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "conformance/support/element_text.h"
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

// Row-major.
std::string gather(std::string_view storage, const ByteView& view, Overrun overrun = Overrun::Cut);

// float16 or bfloat16 as float32, exactly.
std::string widen(DType dtype, std::string_view bytes);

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
std::string first_differing_element(DType dtype, const Dims& shape, std::string_view expected,
                                    std::string_view actual);

// "1, 2, 3, ..."
std::string first_elements(DType dtype, std::string_view bytes);

}  // namespace ptspec::runner
