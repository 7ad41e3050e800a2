#include "conformance/shrink/data.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

#include "conformance/random/data.h"
#include "reference/support/endian.h"
#include "reference/torch/dtype.h"

namespace ptspec::shrink {
namespace {

// Narrow types count up to this and start again. It is a prime, so that it lines up with no shape,
// and small enough to be a finite number in every 8-bit float.
constexpr uint64_t kCountingPeriod = 113;

// The dtype in which the counting is done. `dtype` is a view of that.
DType carrier_of(DType dtype) {
  const DTypeInfo& facts = info(dtype);
  if (dtype == DType::Complex32) return DType::Float16;
  if (dtype == DType::BComplex32) return DType::BFloat16;
  if (dtype == DType::Complex64) return DType::Float32;
  if (dtype == DType::Complex128) return DType::Float64;
  if (facts.number == Number::Opaque || facts.route == Route::Quantized) {
    return facts.itemsize == 1 ? DType::UInt8 : facts.itemsize == 2 ? DType::Int16 : DType::Int32;
  }
  return facts.number == Number::Floating && facts.itemsize == 1 ? DType::UInt8 : dtype;
}

// Of a number from 1 up that the dtype holds exactly.
uint64_t bits_of_number(DType dtype, uint64_t number) {
  constexpr uint32_t kExponentBiasGap = (127U - 15U) << 23U;
  const auto single = std::bit_cast<uint32_t>(static_cast<float>(number));
  if (dtype == DType::Float64) return std::bit_cast<uint64_t>(static_cast<double>(number));
  if (dtype == DType::Float32) return single;
  if (dtype == DType::BFloat16) return single >> 16U;
  if (dtype == DType::Float16) return (single - kExponentBiasGap) >> 13U;
  return dtype == DType::Bool ? std::min<uint64_t>(number % 3, 1) : number;
}

class NeutralData : public Blob {
 public:
  virtual BlobPtr resized(uint64_t bytes) const = 0;
};

// Computed as it is read, since a fault may need a large storage.
class CountingData final : public NeutralData {
 public:
  CountingData(DType dtype, uint64_t bytes, uint64_t first)
      : dtype_(dtype),
        carrier_(carrier_of(dtype)),
        width_(info(carrier_).itemsize),
        bytes_(bytes),
        first_(wraps() ? 1 + (first - 1) % kCountingPeriod : first) {}

  uint64_t size() const override { return bytes_; }

  void read(uint64_t offset, std::span<char> out) const override {
    for (size_t done = 0; done < out.size();) {
      const uint64_t number = first_ + (offset + done) / width_;
      const uint64_t bits =
          bits_of_number(carrier_, wraps() ? 1 + (number - 1) % kCountingPeriod : number);
      for (uint64_t byte = (offset + done) % width_; byte < width_ && done < out.size(); ++byte) {
        out[done++] = static_cast<char>(bits >> (8 * byte));
      }
    }
  }

  BlobPtr resized(uint64_t bytes) const override {
    return std::make_shared<CountingData>(dtype_, bytes, first_);
  }

  DType dtype() const { return dtype_; }

  std::string source() const {
    constexpr uint64_t kExactInFloat32 = uint64_t{1} << 24U;
    const uint64_t end = first_ + bytes_ / width_;
    std::string text =
        wraps() && end > kCountingPeriod + 1
            ? fmt::format("(torch.arange({}, {}) % {} + 1)", first_ - 1, end - 1, kCountingPeriod)
            : fmt::format("torch.arange({}, {})", first_, end);
    if (carrier_ == DType::Float32 && end < kExactInFloat32) {
      text = fmt::format("torch.arange({}., {}.)", first_, end);
    } else if (carrier_ == DType::Bool) {
      text = fmt::format("({} % 3 > 0)", text);
    } else if (carrier_ != DType::Int64) {
      text += fmt::format(".to(torch.{})", info(carrier_).name);
    }
    return carrier_ != dtype_ ? fmt::format("{}.view(torch.{})", text, info(dtype_).name) : text;
  }

 private:
  bool wraps() const { return width_ < 4; }

  DType dtype_;
  DType carrier_;
  uint64_t width_;
  uint64_t bytes_;
  uint64_t first_;
};

class ListedData final : public NeutralData {
 public:
  ListedData(std::string bytes, DType dtype, uint64_t series)
      : bytes_(std::move(bytes)), dtype_(dtype), series_(series) {}

  uint64_t size() const override { return bytes_.size(); }
  void read(uint64_t offset, std::span<char> out) const override {
    bytes_.copy(out.data(), out.size(), offset);
  }
  BlobPtr resized(uint64_t bytes) const override {
    return scrambled_data(dtype_, bytes / info(dtype_).itemsize, series_);
  }

 private:
  std::string bytes_;
  DType dtype_;
  uint64_t series_;
};

template <class Bits>
std::optional<uint64_t> first_odd_bits(const Blob& data, Bits exponent, uint64_t first,
                                       uint64_t end) {
  constexpr Bits kMagnitude = static_cast<Bits>(~Bits{0}) >> 1U;
  std::vector<Bits> chunk;
  for (; first < end; first += chunk.size()) {
    chunk.resize(std::min<uint64_t>(end - first, Blob::kChunk / sizeof(Bits)));
    data.read(first * sizeof(Bits),
              {reinterpret_cast<char*>(chunk.data()), chunk.size() * sizeof(Bits)});
    const Bits* const elements = chunk.data();
    for (size_t i = 0, count = chunk.size(); i < count; ++i) {
      const Bits scale = elements[i] & exponent;
      if (scale == exponent || (scale == 0 && (elements[i] & kMagnitude) != 0)) return first + i;
    }
  }
  return std::nullopt;
}

}  // namespace

BlobPtr counting_data(DType dtype, uint64_t count, uint64_t series) {
  return std::make_shared<CountingData>(dtype, count * info(dtype).itemsize, 1 + 10 * series);
}

BlobPtr scrambled_data(DType dtype, uint64_t count, uint64_t series) {
  return std::make_shared<ListedData>(
      random::random_data(series, dtype, static_cast<int64_t>(count)), dtype, series);
}

BlobPtr index_data(DType dtype, const Dims& indices) {
  std::string bytes;
  for (const int64_t index : indices) bytes += little_endian(index, info(dtype).itemsize);
  return std::make_shared<ListedData>(std::move(bytes), dtype, 0);
}

bool is_neutral_data(const Blob& data) {
  return data.size() == 0 || dynamic_cast<const NeutralData*>(&data) != nullptr;
}

BlobPtr resized_data(const BlobPtr& data, uint64_t bytes) {
  if (bytes == data->size()) return data;
  if (const auto* neutral = dynamic_cast<const NeutralData*>(data.get())) {
    return neutral->resized(bytes);
  }
  return slice_blob(data, 0, std::min(bytes, data->size()));
}

std::optional<std::string> counting_source(const Blob& data, DType dtype) {
  const auto* counting = dynamic_cast<const CountingData*>(&data);
  if (counting == nullptr || counting->dtype() != dtype) return std::nullopt;
  return counting->source();
}

std::optional<uint64_t> first_odd_float(const Blob& data, DType dtype, uint64_t first,
                                        uint64_t end) {
  if (dtype == DType::Float16) return first_odd_bits<uint16_t>(data, 0x7C00, first, end);
  if (dtype == DType::BFloat16) return first_odd_bits<uint16_t>(data, 0x7F80, first, end);
  if (dtype == DType::Float32) return first_odd_bits<uint32_t>(data, 0x7F80'0000, first, end);
  if (dtype != DType::Float64) return std::nullopt;
  return first_odd_bits<uint64_t>(data, uint64_t{0x7FF} << 52U, first, end);
}

}  // namespace ptspec::shrink
