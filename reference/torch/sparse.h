#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace ptspec {

// How many tensors make up a sparse one. Nothing for a layout that is not sparse.
inline std::optional<size_t> sparse_part_count(std::string_view layout) {
  if (layout == "sparse_coo") return 2;
  for (const std::string_view name : {"sparse_csr", "sparse_csc", "sparse_bsr", "sparse_bsc"}) {
    if (layout == name) return 3;
  }
  return std::nullopt;
}

}  // namespace ptspec
