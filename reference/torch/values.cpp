#include "reference/torch/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/torch/dtype.h"
#include "reference/torch/extent.h"

namespace ptspec {
namespace {

// The bytes of a storage from `start` on. Reading them all at once is best unless the tensor picks
// only a few of them.
class Window {
 public:
  Window(const Blob& blob, uint64_t start, uint64_t length, uint64_t reads)
      : blob_(blob), start_(start) {
    constexpr uint64_t kBytesWorthOneRead = 4096;
    if (reads > 1 && length / kBytesWorthOneRead < reads) held_ = blob.read(start, length);
  }

  void append_to(std::string& out, uint64_t offset, size_t length) const {
    if (!held_.empty()) return static_cast<void>(out.append(held_, offset, length));
    out.resize(out.size() + length);
    blob_.read(start_ + offset, std::span(out).last(length));
  }

 private:
  const Blob& blob_;
  uint64_t start_;
  std::string held_;
};

struct Axis {
  uint64_t size;
  uint64_t stride;  // In bytes.
  uint64_t at = 0;
};

// A tensor as equal runs of adjacent bytes, and the axes that step from run to run, fastest first.
struct Runs {
  uint64_t length;
  std::vector<Axis> axes;

  explicit Runs(const Tensor& tensor) : length(info(tensor.dtype).itemsize) {
    const uint64_t itemsize = length;
    for (size_t i = tensor.size.size(); i-- > 0;) {
      const auto size = static_cast<uint64_t>(tensor.size[i]);
      if (size == 1) continue;
      const uint64_t stride = tensor.stride[i] * itemsize;
      if (axes.empty() && stride == length) {
        length *= size;
      } else {
        axes.push_back({size, stride});
      }
    }
  }

  // Moves `offset` to the next run. False after the last.
  bool advance(uint64_t& offset) {
    for (Axis& axis : axes) {
      offset += axis.stride;
      if (++axis.at < axis.size) return true;
      offset -= axis.stride * axis.size;
      axis.at = 0;
    }
    return false;
  }
};

void negate_integer(std::span<char> element) {
  bool carry = true;
  for (char& byte : element) {
    byte = static_cast<char>(~byte + (carry ? 1 : 0));
    carry = carry && byte == 0;
  }
}

void apply_math_bits(const Tensor& tensor, std::span<char> bytes) {
  if (!tensor.conj && !tensor.neg) return;
  const DTypeInfo& facts = info(tensor.dtype);
  const size_t size = facts.itemsize;
  const auto flip_sign = [](char& last) { last = static_cast<char>(last ^ '\x80'); };
  for (size_t at = 0; at < bytes.size(); at += size) {
    const std::span<char> element = bytes.subspan(at, size);
    if (facts.number == Number::Complex) {
      if (tensor.neg) flip_sign(element[size / 2 - 1]);
      if (tensor.neg != tensor.conj) flip_sign(element.back());
    } else if (facts.number == Number::Floating) {
      flip_sign(element.back());
    } else {
      negate_integer(element);
    }
  }
}

}  // namespace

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

void check_expansion(const Graph& graph, std::span<const Tensor* const> tensors) {
  std::set<Ref> storages;
  uint64_t stored = 0;
  uint64_t expanded = 0;
  for (const Tensor* tensor : tensors) {
    if (storages.insert(tensor->storage).second)
      stored += graph.get<Storage>(tensor->storage).data->size();
    expanded = saturating_sum(expanded, logical_size(*tensor));
  }
  if (expanded <= limits::expanded_bytes(stored)) return;
  throw Error::limit(fmt::format(
      "the tensors expand {} stored bytes to {} bytes of elements, past the limit of {}", stored,
      expanded, limits::expanded_bytes(stored)));
}

void stream_values(const Graph& graph, const Tensor& tensor, const Blob::Consumer& consume) {
  check_tensor(graph, tensor);
  if (info(tensor.dtype).packing != 1) throw Error::usage("packed elements are not whole bytes");
  const Blob& storage = *graph.get<Storage>(tensor.storage).data;
  const uint64_t total = logical_size(tensor);
  if (total == 0) return storage.verify();

  Runs runs(tensor);
  const bool as_stored = runs.length == storage.size() && runs.axes.empty();
  if (as_stored && !tensor.conj && !tensor.neg) return storage.stream(consume);

  storage.verify();
  const uint64_t itemsize = info(tensor.dtype).itemsize;
  const uint64_t start = (tensor.offset + (tensor.view ? tensor.view->offset : 0)) * itemsize;
  const Window window(storage, start, extent(tensor) * itemsize, total / runs.length);
  std::string chunk;
  const auto flush = [&] {
    apply_math_bits(tensor, chunk);
    consume(chunk);
    chunk.clear();
  };
  uint64_t offset = 0;
  do {
    for (uint64_t done = 0; done < runs.length;) {
      const uint64_t length = std::min<uint64_t>(runs.length - done, Blob::kChunk - chunk.size());
      window.append_to(chunk, offset + done, length);
      done += length;
      if (chunk.size() == Blob::kChunk) flush();
    }
  } while (runs.advance(offset));
  if (!chunk.empty()) flush();
}

std::string read_values(const Graph& graph, const Tensor& tensor) {
  std::string bytes;
  stream_values(graph, tensor, [&](std::string_view chunk) { bytes += chunk; });
  return bytes;
}

}  // namespace ptspec
