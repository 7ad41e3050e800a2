#include "reference/torch/value_reader.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "reference/support/error.h"
#include "reference/torch/dtype.h"
#include "reference/torch/extent.h"
#include "reference/torch/strided.h"
#include "reference/torch/values.h"

namespace ptspec {
namespace {

using strided::Box;

constexpr uint64_t kBytesWorthOneRead = 4096;
constexpr uint64_t kSmallestBand = uint64_t{32} << 20U;
// A transposed tensor takes one pass over its storage for each band.
constexpr uint64_t kMostBands = 8;
constexpr uint64_t kPiecesInBand = 8;
constexpr uint64_t kMostHeldBytes = uint64_t{1} << 30U;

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

// The bytes that a box needs: runs of adjacent ones, in the order in which the storage has them.
struct Packing {
  Box runs;
  uint64_t pitch = 0;  // From run to run, once they are packed in memory.
  uint64_t size = 0;
  Box packed;  // The box's elements there.
};

Packing packing_of(const Box& box) {
  std::vector<size_t> order(box.axes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return box.axes[i].stride; });
  Packing packing{.runs = {box.start, box.width}, .packed = {0, box.width, box.axes}};
  size_t next = 0;
  for (; next < order.size() && box.axes[order[next]].stride <= packing.runs.width; ++next)
    packing.runs.width += box.axes[order[next]].stride * (box.axes[order[next]].size - 1);
  // Runs that lie a power of two apart would compete for the same places in the processor's cache.
  constexpr uint64_t kRound = 1024;
  constexpr uint64_t kPadding = 64;
  packing.pitch = packing.runs.width + (packing.runs.width % kRound == 0 ? kPadding : 0);
  packing.size = packing.pitch;
  for (; next < order.size(); ++next) {
    packing.runs.axes.insert(packing.runs.axes.begin(), box.axes[order[next]]);
    packing.packed.axes[order[next]].stride = packing.size;
    packing.size = saturating_product(packing.size, box.axes[order[next]].size);
  }
  return packing;
}

uint64_t span_of(const Box& box) {
  uint64_t span = box.width;
  for (const strided::Axis& axis : box.axes) span += axis.stride * (axis.size - 1);
  return span;
}

// Reads runs that lie close together at one go, with what is between them.
void read_runs(const Blob& storage, const Box& runs, uint64_t pitch, char* out) {
  strided::Axis row = runs.axes.empty() ? strided::Axis() : runs.axes.back();
  const bool close = row.size > 1 && row.stride <= kBytesWorthOneRead;
  const uint64_t at_once = close ? Blob::kChunk / row.stride : 1;
  std::string window;
  strided::Odometer rows({runs.axes.begin(), runs.axes.end() - (runs.axes.empty() ? 0 : 1)});
  do {
    for (uint64_t first = 0; first < row.size; first += at_once) {
      const uint64_t start = runs.start + rows.offset() + first * row.stride;
      const uint64_t count = std::min(at_once, row.size - first);
      window.resize(close ? (count - 1) * row.stride + runs.width : 0);
      storage.read(start, close ? std::span(window) : std::span(out, runs.width));
      if (close) strided::copy_runs(out, pitch, window.data(), row.stride, count, runs.width);
      out += count * pitch;
    }
  } while (rows.advance());
}

}  // namespace

std::shared_ptr<const std::string> StorageCache::before_reading(const Graph& graph, Ref storage,
                                                                uint64_t cost) {
  const Blob& data = *graph.get<Storage>(storage).data;
  Use& use = uses_[storage];
  if (use.held || use.cost / 2 <= data.size()) {
    use.cost = saturating_sum(use.cost, cost);
    return use.held;
  }
  if (held_bytes_ + data.size() > kMostHeldBytes) {
    uses_.clear();
    held_bytes_ = 0;
  }
  held_bytes_ += data.size();
  return uses_[storage].held = std::make_shared<const std::string>(data.read(0, data.size()));
}

// The tensor is divided into bands, whose bytes are brought into memory, and each band into pieces.
class ValueReader::State {
 public:
  State(const Graph& graph, const Tensor& tensor, StorageCache* cache)
      : tensor_(tensor), storage_(*graph.get<Storage>(tensor.storage).data) {
    const Box whole = strided::box_of(tensor);
    const Packing packing = packing_of(whole);
    if (cache != nullptr)
      held_ = cache->before_reading(graph, tensor.storage, cost_of(packing.runs));
    if (!std::ranges::is_sorted(whole.axes, std::greater(), &strided::Axis::stride)) {
      band_bytes_ = std::max(kSmallestBand, std::min(packing.size, storage_.size()) / kMostBands);
      piece_bytes_ = band_bytes_ / kPiecesInBand;
    }
    // Windows that overlap would bring the same bytes in again for each band.
    const bool overlaps = span_of(whole) < std::min(packing.size - packing.pitch, kSmallestBand);
    const bool at_once = held_ || packing.size <= band_bytes_ || overlaps;
    bands_.emplace(whole, at_once ? UINT64_MAX : band_bytes_);
  }

  std::string_view next() {
    std::optional<Box> piece = pieces_ ? pieces_->next() : std::nullopt;
    if (!piece) {
      const std::optional<Box> band = bands_->next();
      if (!band) return {};
      piece = pieces_.emplace(held_ ? *band : bring_in(*band), piece_bytes_).next();
    }
    piece_.resize(piece.value().bytes());
    strided::gather(*piece, held_ ? held_->data() : band_.data(), piece_.data());
    apply_math_bits(tensor_, piece_);
    return piece_;
  }

 private:
  static uint64_t cost_of(const Box& runs) {
    const uint64_t one_by_one =
        saturating_product(runs.bytes() / runs.width, runs.width + kBytesWorthOneRead);
    return std::min(one_by_one, span_of(runs) + kBytesWorthOneRead);
  }

  Box bring_in(const Box& band) {
    const Packing packing = packing_of(band);
    // Runs that overlap would be read many times.
    const uint64_t span = span_of(band);
    band_.resize(std::min(span, packing.size));
    if (span <= packing.size) {
      storage_.read(band.start, band_);
      return {0, band.width, band.axes};
    }
    read_runs(storage_, packing.runs, packing.pitch, band_.data());
    return packing.packed;
  }

  Tensor tensor_;
  const Blob& storage_;
  std::shared_ptr<const std::string> held_;
  uint64_t band_bytes_ = Blob::kChunk;
  uint64_t piece_bytes_ = Blob::kChunk;
  std::optional<strided::Slicer> bands_;
  std::optional<strided::Slicer> pieces_;
  std::string band_;
  std::string piece_;
};

ValueReader::ValueReader(const Graph& graph, const Tensor& tensor, StorageCache* cache) {
  check_tensor(graph, tensor);
  if (tensor.quantizer && info(tensor.dtype).packing != 1)
    throw Error::usage("packed elements are not whole bytes");
  graph.get<Storage>(tensor.storage).data->verify();
  if (logical_size(tensor) != 0) state_ = std::make_unique<State>(graph, tensor, cache);
}

ValueReader::~ValueReader() = default;

std::string_view ValueReader::next() { return state_ ? state_->next() : std::string_view(); }

}  // namespace ptspec
