#include "conformance/check/weights_only/invariants.h"

#include <algorithm>
#include <span>

#include "conformance/check/weights_only/calls.h"
#include "reference/support/endian.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/torch/dtype.h"
#include "reference/torch/values.h"

namespace ptspec::rules::weights_only {
namespace {

void require_sparse(bool holds, const char* fault) {
  if (!holds) refuse("tensor.sparse", fault);
}

void require_nested(bool holds, const char* fault) {
  if (!holds) refuse("tensor.nested", fault);
}

class InvariantChecker {
 public:
  InvariantChecker(Heap& heap, uint64_t file_bytes, bool big_endian)
      : heap_(heap),
        bytes_left_(kExpansionLimit.value_or(limits::expanded_bytes(file_bytes)) / 4),
        big_endian_(big_endian) {}

  void check(const Composite& tensor) {
    if (tensor.layout == "nested") return check_nested(tensor.parts);
    require_sparse(std::ranges::all_of(tensor.size, [](int64_t extent) { return extent >= 0; }),
                   "a size is negative");
    if (tensor.layout.ends_with("coo")) return check_coo(tensor);
    check_compressed(tensor);
  }

 private:
  Dims shape(Ref tensor) {
    require_sparse(static_cast<bool>(heap_.tensor(tensor).size), "a part is not a dense tensor");
    return heap_.dims(heap_.tensor(tensor).size, "tensor.arguments", "the size");
  }

  Dims strides(Ref tensor) {
    const Ref given = heap_.tensor(tensor).stride;
    Dims steps = given ? heap_.dims(given, "tensor.arguments", "the stride")
                       : contiguous_strides(shape(tensor));
    require_sparse(steps.size() == shape(tensor).size(), "a size changed after it was used");
    return steps;
  }

  // Row-major. No CRC is checked, since torch checks none.
  Dims integers(Ref ref) {
    const TensorState& state = heap_.tensor(ref);
    Tensor tensor{.dtype = heap_[ref].dtype, .offset = state.offset, .size = shape(ref)};
    tensor.stride = strides(ref);
    const uint64_t count = element_count(tensor.size);
    if (count == 0) return {};
    const StorageState& storage = heap_.storage(state.storage);
    require_sparse(storage.data != nullptr, "the indices have no data");
    if (count > bytes_left_ / sizeof(int64_t)) {
      throw kExpansionLimit.passed(
          "the indices of sparse tensors are past the limit on expanded bytes");
    }
    bytes_left_ -= count * sizeof(int64_t);
    Graph graph;
    tensor.storage = graph.add(Storage{slice_blob(storage.data, 0, storage.data->size())});
    check_tensor(graph, tensor);
    Dims numbers;
    numbers.reserve(count);
    const size_t width = info(tensor.dtype).itemsize;
    stream_values(graph, tensor, [&](std::string_view bytes) {
      for (; !bytes.empty(); bytes.remove_prefix(width))
        numbers.push_back(decode(bytes.substr(0, width)));
    });
    return numbers;
  }

  int64_t decode(std::string_view bytes) const {
    const uint64_t bits = big_endian_
                              ? from_little_endian(std::string(bytes.rbegin(), bytes.rend()))
                              : from_little_endian(bytes);
    return bytes.size() == 4 ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
  }

  bool has_index_dtype(Ref tensor) const {
    return heap_[tensor].dtype == DType::Int64 || heap_[tensor].dtype == DType::Int32;
  }

  void check_coo(const Composite& tensor) {
    const Dims indices = shape(tensor.parts[0]);
    Dims values = shape(tensor.parts[1]);
    if (values.empty()) values = {1};
    require_sparse(indices.size() == 2 && values[0] == indices[1],
                   "there is not one value for each index");
    const auto rank = static_cast<size_t>(indices[0]);
    require_sparse(
        rank + values.size() - 1 == tensor.size.size() &&
            std::equal(values.begin() + 1, values.end(), tensor.size.begin() + indices[0]),
        "the parts do not fit the size");
    if (!has_index_dtype(tensor.parts[0])) return;  // torch converts them.
    const Dims all = integers(tensor.parts[0]);
    const auto count = static_cast<size_t>(indices[1]);
    for (size_t i = 0; i < all.size(); ++i) {
      require_sparse(all[i] >= 0 && all[i] < tensor.size[i / count],
                     "an index is outside the size");
    }
    for (size_t k = 1; tensor.coalesced && k < count; ++k) {
      size_t at = k;
      while (at < all.size() && all[at - 1] == all[at]) at += count;
      require_sparse(
          at < all.size() && all[at - 1] < all[at],
          "the tensor says that it is coalesced, but its indices are not sorted and unique");
    }
  }

  // The size is batch dimensions, rows, columns and dense dimensions; a value is batch dimensions,
  // the count, the rows and columns of a block if there are blocks, and dense dimensions.
  void check_compressed(const Composite& tensor) {
    require_sparse(has_index_dtype(tensor.parts[0]) &&
                       heap_[tensor.parts[0]].dtype == heap_[tensor.parts[1]].dtype,
                   "the indices are not both int32 or both int64");
    const Dims values = shape(tensor.parts[2]);
    const size_t batch = shape(tensor.parts[0]).size() - 1;
    const bool blocks = tensor.layout.find("_bs") != std::string::npos;
    require_sparse(batch < values.size() && tensor.size.size() >= batch + 2 &&
                       values.size() + 1 == tensor.size.size() + (blocks ? 2 : 0),
                   "the ranks of the parts do not fit the size");
    Dims grid = {tensor.size[batch], tensor.size[batch + 1]};
    for (size_t axis = 0; blocks && axis < 2; ++axis) {
      const int64_t block = std::max<int64_t>(1, values[batch + 1 + axis]);
      require_sparse(grid[axis] % block == 0, "the blocks do not tile the size");
      grid[axis] /= block;
    }
    if (tensor.layout.ends_with('c')) std::swap(grid[0], grid[1]);

    const auto batched = [&](int64_t last) {
      Dims dims(tensor.size.begin(), tensor.size.begin() + static_cast<ptrdiff_t>(batch));
      dims.push_back(last);
      return dims;
    };
    const Dims plain = batched(values[batch]);
    const auto dense = static_cast<ptrdiff_t>(tensor.size.size() - batch - 2);
    require_sparse(grid[0] < INT64_MAX && shape(tensor.parts[0]) == batched(grid[0] + 1) &&
                       shape(tensor.parts[1]) == plain &&
                       std::equal(plain.begin(), plain.end(), values.begin()) &&
                       std::equal(values.end() - dense, values.end(), tensor.size.end() - dense),
                   "the parts do not fit the size");
    require_sparse(is_packed(tensor.parts[0]) && is_packed(tensor.parts[1]),
                   "the indices are not contiguous");
    check_lines(integers(tensor.parts[0]), integers(tensor.parts[1]), grid, values[batch]);
  }

  bool is_packed(Ref tensor) {
    return element_count(shape(tensor)) == 0 || strides(tensor).back() == 1;
  }

  static void check_lines(std::span<const int64_t> starts, std::span<const int64_t> places,
                          const Dims& grid, int64_t count) {
    const auto lines = static_cast<size_t>(grid[0]);
    // torch goes line by line, so with no lines it never looks at the one compressed index.
    require_sparse(
        std::ranges::all_of(places, [&](int64_t place) { return place >= 0 && place < grid[1]; }),
        "a plain index is outside the size");
    for (; lines > 0 && !starts.empty(); starts = starts.subspan(lines + 1)) {
      require_sparse(starts[0] == 0 && starts[lines] == count &&
                         std::ranges::is_sorted(starts.first(lines + 1)),
                     "the compressed indices do not rise from 0 to the number of values");
      for (size_t line = 0; line < lines; ++line) {
        int64_t before = -1;
        for (int64_t k = starts[line]; k < starts[line + 1]; ++k) {
          const int64_t place = places[static_cast<size_t>(k)];
          require_sparse(place > before,
                         "the plain indices of a row or column are not sorted and unique");
          before = place;
        }
      }
      places = places.subspan(static_cast<size_t>(count));
    }
  }

  void check_nested(const std::vector<Ref>& parts) {
    require_nested(shape(parts[0]).size() == 1, "the buffer is not of rank 1");
    require_nested(std::all_of(parts.begin() + 1, parts.end(),
                               [&](Ref part) { return heap_[part].dtype == DType::Int64; }),
                   "sizes, strides and offsets are not int64");
    const Dims sizes = shape(parts[1]);
    if (sizes.empty()) return;  // No components.
    require_nested(sizes.size() == 2 && shape(parts[2]) == sizes &&
                       element_count(shape(parts[3])) == static_cast<uint64_t>(sizes[0]),
                   "sizes, strides and offsets do not fit each other");
    require_nested(is_contiguous(parts[1]) && is_contiguous(parts[2]),
                   "sizes and strides are not contiguous");
    const Dims extents = integers(parts[1]);
    const Dims steps = integers(parts[2]);
    const uint64_t available = heap_.storage(heap_.tensor(parts[0]).storage).bytes;
    ptrdiff_t row = 0;
    for (const int64_t offset : integers(parts[3])) {
      const auto part = [&](const Dims& all) {
        return Dims(all.begin() + row, all.begin() + row + sizes[1]);
      };
      require_nested(offset >= 0 && bytes_reached(offset, part(extents), part(steps),
                                                  heap_[parts[0]].dtype) <= available,
                     "a component reaches past the end of the buffer");
      row += sizes[1];
    }
  }

  bool is_contiguous(Ref tensor) {
    const Dims size = shape(tensor);
    const Dims actual = strides(tensor);
    const Dims packed = contiguous_strides(size);
    for (size_t axis = 0; axis < size.size(); ++axis) {
      if (size[axis] > 1 && actual[axis] != packed[axis]) return element_count(size) == 0;
    }
    return true;
  }

  Heap& heap_;
  uint64_t bytes_left_;
  bool big_endian_;
};

}  // namespace

void check_invariants(Heap& heap, uint64_t file_bytes, bool big_endian) {
  InvariantChecker checker(heap, file_bytes, big_endian);
  heap.refusals.offset.reset();
  for (const Composite& tensor : heap.composites) {
    try {
      checker.check(tensor);
    } catch (const Error& error) {
      // Only the weights-only load looks at a sparse tensor's indices.
      if (error.kind() != Error::Kind::Invalid || tensor.layout == "nested") throw;
      heap.refusals.obstacle(Obstacle::SparseIndices, error.finding().message);
    }
  }
}

}  // namespace ptspec::rules::weights_only
