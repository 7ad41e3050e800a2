#include "conformance/runner/judge/elements.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <vector>

#include "conformance/trace/locate.h"
#include "reference/io/spool.h"
#include "reference/torch/values.h"

namespace ptspec::runner {
namespace {

static_assert(std::endian::native == std::endian::little, "elements are copied as they lie");

// Past any storage that an adapter can print, yet small enough that no sum of steps overflows.
constexpr int64_t kFarAway = int64_t{1} << 28U;

}  // namespace

ByteView view_of(size_t itemsize, int64_t offset, const Dims& size, const Dims& stride) {
  const auto in_bytes = [&](int64_t count) {
    return std::min(count, kFarAway) * static_cast<int64_t>(itemsize);
  };
  ByteView view{itemsize, in_bytes(offset), size, stride};
  std::ranges::transform(stride, view.stride.begin(), in_bytes);
  return view;
}

std::string gather(std::string_view storage, const ByteView& view, Overrun overrun) {
  std::string bytes;
  Dims index(view.size.size());
  int64_t at = view.offset;
  for (uint64_t left = element_count(view.size); left > 0; --left) {
    const auto start = static_cast<size_t>(at);
    const std::string_view element = storage.substr(std::min(start, storage.size()), view.itemsize);
    bytes += element;
    if (overrun == Overrun::Zeros) bytes.append(view.itemsize - element.size(), '\0');
    for (size_t axis = index.size(); axis-- > 0;) {
      at += view.stride[axis];
      if (++index[axis] < view.size[axis]) break;
      at -= view.stride[axis] * view.size[axis];
      index[axis] = 0;
    }
  }
  return bytes;
}

BlobPtr spooled_values(const Graph& graph, const Tensor& tensor) {
  const auto spool = make_spool();
  stream_values(graph, tensor, [&](std::string_view chunk) { spool->write(chunk); });
  return spool;
}

BlobPtr gather(const BlobPtr& storage, Tensor tensor) {
  if (are_few(storage->size()) && are_few(logical_size(tensor))) {
    const ByteView view =
        view_of(info(tensor.dtype).itemsize, tensor.offset, tensor.size, tensor.stride);
    return memory_blob(gather(storage->read_all(), view));
  }
  Graph graph;
  tensor.storage = graph.add(Storage{storage});
  try {
    check_tensor(graph, tensor);
  } catch (const Error&) {
    return memory_blob("");
  }
  return spooled_values(graph, tensor);
}

BlobPtr widen(DType dtype, const Blob& bytes) {
  const auto spool = make_spool();
  bytes.stream([&](std::string_view chunk) {
    spool->write(dtype == DType::Float16
                     ? map_elements<uint16_t>(chunk, float16_as_float32)
                     : map_elements<uint16_t>(chunk, [](uint32_t upper) { return upper << 16U; }));
  });
  return spool;
}

std::string first_differing_element(DType dtype, const Dims& shape, const Blob& expected,
                                    const Blob& actual) {
  if (expected.size() != actual.size()) {
    return fmt::format("there should be {} bytes, and there are {}", expected.size(),
                       actual.size());
  }
  const size_t itemsize = info(dtype).itemsize;
  const uint64_t index = trace::first_differing_offset(expected, actual).value() / itemsize;
  const ElementDifference first =
      first_element_difference(dtype, shape, expected.read(index * itemsize, itemsize),
                               actual.read(index * itemsize, itemsize), index);
  return fmt::format("element {} should be {}, and is {}", first.index, first.a, first.b);
}

std::string first_elements(DType dtype, const Blob& values) {
  constexpr size_t kShown = 6;
  const size_t itemsize = info(dtype).itemsize;
  const std::string head =
      values.read(0, std::min<uint64_t>(values.size(), (kShown + 1) * itemsize));
  std::string_view bytes = head;
  std::vector<std::string> shown;
  for (; bytes.size() >= itemsize && shown.size() < kShown; bytes.remove_prefix(itemsize)) {
    shown.push_back(show_element(dtype, bytes.substr(0, itemsize)));
  }
  if (!bytes.empty()) shown.emplace_back("...");
  return fmt::format("{}", fmt::join(shown, ", "));
}

}  // namespace ptspec::runner
