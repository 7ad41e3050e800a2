#include "conformance/runner/judge/elements.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "reference/support/text.h"
#include "reference/torch/values.h"

namespace ptspec::runner {
namespace {

static_assert(std::endian::native == std::endian::little, "elements are copied as they lie");

// Past any storage that an adapter can print, yet small enough that no sum of steps overflows.
constexpr int64_t kFarAway = int64_t{1} << 28U;

uint32_t float16_as_float32(uint16_t half) {
  const uint32_t sign = (half & 0x8000U) << 16U;
  const uint32_t exponent = (half >> 10U) & 0x1FU;
  const uint32_t fraction = half & 0x3FFU;
  if (exponent == 0) {
    return sign | std::bit_cast<uint32_t>(std::ldexp(static_cast<float>(fraction), -24));
  }
  return sign | (exponent == 0x1F ? 0xFFU : exponent + 112) << 23U | fraction << 13U;
}

template <class T>
T element_as(std::string_view bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof(T)));
  return value;
}

std::string show_element(DType dtype, std::string_view bytes) {
  const auto complex = [&](DType part) {
    return fmt::format("complex({}, {})", show_element(part, bytes.substr(0, bytes.size() / 2)),
                       show_element(part, bytes.substr(bytes.size() / 2)));
  };
  if (dtype == DType::Float16 || dtype == DType::BFloat16) {
    return show_element(DType::Float32, widen(dtype, bytes));
  }
  if (dtype == DType::Float32) return fmt::to_string(element_as<float>(bytes));
  if (dtype == DType::Float64) return fmt::to_string(element_as<double>(bytes));
  if (dtype == DType::Complex64) return complex(DType::Float32);
  if (dtype == DType::Complex128) return complex(DType::Float64);
  const auto bits = element_as<uint64_t>(bytes);
  const Number number = info(dtype).number;
  if (number == Number::Unsigned || number == Number::Boolean) return fmt::to_string(bits);
  if (number != Number::Signed) return "bytes " + to_hex(bytes);
  const size_t unused = 64 - 8 * bytes.size();
  return fmt::to_string(static_cast<int64_t>(bits << unused) >> unused);
}

Dims index_of(size_t flat, const Dims& shape) {
  Dims index(shape.size());
  auto rest = static_cast<int64_t>(flat);
  for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
    index[axis] = rest % shape[axis];
  return index;
}

}  // namespace

ByteView view_of(size_t itemsize, int64_t offset, const Dims& size, const Dims& stride) {
  const auto in_bytes = [&](int64_t count) {
    return std::min(count, kFarAway) * static_cast<int64_t>(itemsize);
  };
  ByteView view{itemsize, in_bytes(offset), size, stride};
  std::ranges::transform(stride, view.stride.begin(), in_bytes);
  return view;
}

std::string gather(std::string_view storage, const ByteView& view) {
  std::string bytes;
  Dims index(view.size.size());
  int64_t at = view.offset;
  for (uint64_t left = element_count(view.size); left > 0; --left) {
    const auto start = static_cast<size_t>(at);
    if (start < storage.size()) bytes += storage.substr(start, view.itemsize);
    for (size_t axis = index.size(); axis-- > 0;) {
      at += view.stride[axis];
      if (++index[axis] < view.size[axis]) break;
      at -= view.stride[axis] * view.size[axis];
      index[axis] = 0;
    }
  }
  return bytes;
}

std::string widen(DType dtype, std::string_view bytes) {
  if (dtype == DType::Float16) return map_elements<uint16_t>(bytes, float16_as_float32);
  return map_elements<uint16_t>(bytes, [](uint32_t upper) { return upper << 16U; });
}

std::string show_shape(const Dims& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::string first_differing_element(DType dtype, const Dims& shape, std::string_view expected,
                                    std::string_view actual) {
  if (expected.size() != actual.size()) {
    return fmt::format("there should be {} bytes, and there are {}", expected.size(),
                       actual.size());
  }
  const size_t itemsize = info(dtype).itemsize;
  const auto byte = std::ranges::mismatch(expected, actual).in1 - expected.begin();
  const size_t flat = static_cast<size_t>(byte) / itemsize;
  const std::string_view right = expected.substr(flat * itemsize, itemsize);
  const std::string_view wrong = actual.substr(flat * itemsize, itemsize);
  std::string should = show_element(dtype, right);
  std::string is = show_element(dtype, wrong);
  if (should == is) {  // Two NaNs.
    should += " with bytes " + to_hex(right);
    is += " with bytes " + to_hex(wrong);
  }
  return fmt::format("element {} should be {}, and is {}", show_shape(index_of(flat, shape)),
                     should, is);
}

std::string first_elements(DType dtype, std::string_view bytes) {
  constexpr size_t kShown = 6;
  const size_t itemsize = info(dtype).itemsize;
  std::vector<std::string> shown;
  for (; bytes.size() >= itemsize && shown.size() < kShown; bytes.remove_prefix(itemsize)) {
    shown.push_back(show_element(dtype, bytes.substr(0, itemsize)));
  }
  if (!bytes.empty()) shown.emplace_back("...");
  return fmt::format("{}", fmt::join(shown, ", "));
}

}  // namespace ptspec::runner
