#include "conformance/support/element_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "reference/support/endian.h"
#include "reference/support/text.h"
#include "reference/torch/dtype.h"

namespace ptspec {
namespace {

std::string show_float32(uint64_t bits) {
  return fmt::to_string(std::bit_cast<float>(static_cast<uint32_t>(bits)));
}

std::string show_complex(DType part, std::string_view bytes) {
  const size_t half = bytes.size() / 2;
  return fmt::format("complex({}, {})", show_element(part, bytes.substr(0, half)),
                     show_element(part, bytes.substr(half)));
}

Dims index_of(uint64_t flat, const Dims& shape) {
  Dims index(shape.size());
  auto rest = static_cast<int64_t>(flat);
  for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
    index[axis] = rest % shape[axis];
  }
  return index;
}

}  // namespace

uint32_t float16_as_float32(uint16_t half) {
  const uint32_t sign = (half & 0x8000U) << 16U;
  const uint32_t exponent = (half >> 10U) & 0x1FU;
  const uint32_t fraction = half & 0x3FFU;
  if (exponent == 0) {
    return sign | std::bit_cast<uint32_t>(std::ldexp(static_cast<float>(fraction), -24));
  }
  return sign | (exponent == 0x1F ? 0xFFU : exponent + 112) << 23U | fraction << 13U;
}

std::string show_element(DType dtype, std::string_view bytes) {
  if (dtype == DType::Complex32) return show_complex(DType::Float16, bytes);
  if (dtype == DType::BComplex32) return show_complex(DType::BFloat16, bytes);
  if (dtype == DType::Complex64) return show_complex(DType::Float32, bytes);
  if (dtype == DType::Complex128) return show_complex(DType::Float64, bytes);
  const uint64_t bits = from_little_endian(bytes);
  if (dtype == DType::Float16) return show_float32(float16_as_float32(static_cast<uint16_t>(bits)));
  if (dtype == DType::BFloat16) return show_float32(bits << 16U);
  if (dtype == DType::Float32) return show_float32(bits);
  if (dtype == DType::Float64) return fmt::to_string(std::bit_cast<double>(bits));
  const Number number = info(dtype).number;
  if (number == Number::Unsigned || number == Number::Boolean) return fmt::to_string(bits);
  if (number != Number::Signed) return "bytes " + to_hex(bytes);
  const size_t unused = 64 - 8 * bytes.size();
  return fmt::to_string(static_cast<int64_t>(bits << unused) >> unused);
}

std::string show_shape(const Dims& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::string show_index(uint64_t flat, const Dims& shape) {
  return show_shape(index_of(flat, shape));
}

ElementDifference first_element_difference(DType dtype, const Dims& shape, std::string_view a,
                                           std::string_view b, uint64_t first) {
  const size_t itemsize = info(dtype).itemsize;
  const size_t at = static_cast<size_t>(std::ranges::mismatch(a, b).in1 - a.begin()) / itemsize;
  a = a.substr(at * itemsize, itemsize);
  b = b.substr(at * itemsize, itemsize);
  ElementDifference difference{show_index(first + at, shape), show_element(dtype, a),
                               show_element(dtype, b)};
  if (difference.a == difference.b) {  // Two NaNs.
    difference.a += " with bytes " + to_hex(a);
    difference.b += " with bytes " + to_hex(b);
  }
  return difference;
}

}  // namespace ptspec
