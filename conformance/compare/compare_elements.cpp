#include "conformance/compare/compare_elements.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <limits>

#include "conformance/support/element_text.h"
#include "reference/support/endian.h"
#include "reference/torch/dtype.h"
#include "reference/torch/values.h"

namespace ptspec {
namespace {

// Wide enough on most hosts to tell all 64-bit integers apart.
using Real = long double;
constexpr Real kNan = std::numeric_limits<Real>::quiet_NaN();

Real float8_value(DType dtype, uint8_t bits) {
  using enum DType;
  if (dtype == Float8E8M0FNU) return bits == 0xFF ? kNan : std::ldexp(1.0, bits - 127);
  if (dtype == Float8E5M2) return std::bit_cast<float>(float16_as_float32(bits << 8U));
  if (dtype == Float8E4M3FN ? (bits & 0x7FU) == 0x7F : bits == 0x80) return kNan;
  const int fraction_bits = dtype == Float8E5M2FNUZ ? 2 : 3;
  const int bias = dtype == Float8E5M2FNUZ ? 16 : dtype == Float8E4M3FN ? 7 : 8;
  const int exponent = (bits & 0x7F) >> fraction_bits;
  const int fraction =
      (bits & ((1 << fraction_bits) - 1)) + (exponent != 0 ? 1 << fraction_bits : 0);
  const double size = std::ldexp(fraction, std::max(exponent, 1) - bias - fraction_bits);
  return bits >= 0x80 ? -size : size;
}

Real real_value(const DTypeInfo& facts, std::string_view bytes) {
  const uint64_t bits = from_little_endian(bytes);
  const size_t unused = 64 - 8 * bytes.size();
  if (facts.number == Number::Signed) return static_cast<int64_t>(bits << unused) >> unused;
  if (facts.number == Number::Unsigned || facts.number == Number::Boolean) return bits;
  if (bytes.size() == 8) return std::bit_cast<double>(bits);
  if (bytes.size() == 1) return float8_value(facts.dtype, static_cast<uint8_t>(bits));
  const auto word = static_cast<uint32_t>(bits);
  if (bytes.size() == 4) return std::bit_cast<float>(word);
  const bool brain = facts.dtype == DType::BFloat16 || facts.dtype == DType::BComplex32;
  return std::bit_cast<float>(brain ? word << 16U
                                    : float16_as_float32(static_cast<uint16_t>(word)));
}

std::complex<Real> element_value(const DTypeInfo& facts, std::string_view bytes) {
  if (facts.number != Number::Complex) return real_value(facts, bytes);
  const size_t half = bytes.size() / 2;
  return {real_value(facts, bytes.substr(0, half)), real_value(facts, bytes.substr(half))};
}

bool holds_numbers(const DTypeInfo& facts) {
  return facts.number != Number::Opaque && facts.dtype != DType::Float4E2M1FNx2;
}

bool has_nan(std::complex<Real> value) {
  return std::isnan(value.real()) || std::isnan(value.imag());
}

// Passes equally many elements of each, and the index of the first, while `visit` gives true.
template <class Visit>
void read_in_step(ValueReader& a, size_t width_a, ValueReader& b, size_t width_b, Visit visit) {
  std::string_view left_a;
  std::string_view left_b;
  for (uint64_t at = 0;;) {
    if (left_a.empty()) left_a = a.next();
    if (left_b.empty()) left_b = b.next();
    const size_t count = std::min(left_a.size() / width_a, left_b.size() / width_b);
    if (count == 0 ||
        !visit(left_a.substr(0, count * width_a), left_b.substr(0, count * width_b), at))
      return;
    left_a.remove_prefix(count * width_a);
    left_b.remove_prefix(count * width_b);
    at += count;
  }
}

std::string element_text(const ElementDifference& difference) {
  return fmt::format("element {}: {} against {}", difference.index, difference.a, difference.b);
}

class DifferenceTally {
 public:
  DifferenceTally(const Tensor& a, const Tensor& b)
      : a_(info(a.dtype)), b_(info(b.dtype)), shape_(a.size) {}

  void add(std::string_view a, std::string_view b, uint64_t first) {
    if (a_.dtype == b_.dtype && a == b) return;
    for (size_t i = 0; i * a_.itemsize < a.size(); ++i)
      add_one(a.substr(i * a_.itemsize, a_.itemsize), b.substr(i * b_.itemsize, b_.itemsize),
              first + i);
  }

  std::optional<std::string> text() const {
    if (count_ == 0) return std::nullopt;
    std::string text = fmt::format("{}; {} of {} differ", first_, count_, element_count(shape_));
    if (largest_ >= 0) {
      text += fmt::format("; largest difference {:.6g} at {}", static_cast<double>(largest_),
                          show_index(largest_at_, shape_));
    }
    return nans_ == 0 ? text : text + fmt::format("; {} NaN on one side only", nans_);
  }

 private:
  void add_one(std::string_view a, std::string_view b, uint64_t at) {
    const bool by_bits = a_.dtype == b_.dtype || !holds_numbers(a_) || !holds_numbers(b_);
    if (by_bits && a == b) return;
    if (holds_numbers(a_) && holds_numbers(b_)) {
      const std::complex<Real> x = element_value(a_, a);
      const std::complex<Real> y = element_value(b_, b);
      if (!by_bits && (x == y || (has_nan(x) && has_nan(y)))) return;
      nans_ += has_nan(x) != has_nan(y) ? 1 : 0;
      const Real distance = x.imag() == y.imag() ? std::abs(x.real() - y.real()) : std::abs(x - y);
      if (distance > largest_) {
        largest_ = distance;
        largest_at_ = at;
      }
    }
    if (count_++ != 0) return;
    first_ = element_text(a_.dtype == b_.dtype
                              ? first_element_difference(a_.dtype, shape_, a, b, at)
                              : ElementDifference{show_index(at, shape_), show_element(a_.dtype, a),
                                                  show_element(b_.dtype, b)});
  }

  const DTypeInfo& a_;
  const DTypeInfo& b_;
  const Dims& shape_;
  uint64_t count_ = 0;
  uint64_t nans_ = 0;
  std::string first_;
  Real largest_ = -1;
  uint64_t largest_at_ = 0;
};

}  // namespace

std::optional<std::string> first_difference(ValueReader& a, ValueReader& b, const Tensor& tensor) {
  std::optional<std::string> text;
  const size_t width = info(tensor.dtype).itemsize;
  read_in_step(a, width, b, width, [&](std::string_view x, std::string_view y, uint64_t first) {
    if (x != y)
      text = element_text(first_element_difference(tensor.dtype, tensor.size, x, y, first));
    return !text;
  });
  return text;
}

std::optional<std::string> all_differences(ValueReader& a, ValueReader& b, const Tensor& tensor_a,
                                           const Tensor& tensor_b) {
  DifferenceTally tally(tensor_a, tensor_b);
  read_in_step(a, info(tensor_a.dtype).itemsize, b, info(tensor_b.dtype).itemsize,
               [&](std::string_view x, std::string_view y, uint64_t first) {
                 tally.add(x, y, first);
                 return true;
               });
  return tally.text();
}

}  // namespace ptspec
