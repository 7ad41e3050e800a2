#include "conformance/description/elements.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <utility>

#include "reference/support/endian.h"
#include "reference/support/limits.h"
#include "reference/torch/dtype.h"

namespace ptspec::description {
namespace {

// IEEE 754 with 16 bits in all, rounded to nearest even. torch goes through float32 too.
uint64_t narrow_float(float value, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const auto infinity = static_cast<uint64_t>(2 * bias + 1) << fraction_bits;
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return infinity | uint64_t{1} << (fraction_bits - 1);
  if (std::isinf(value)) return sign | infinity;
  const int exponent = std::max(std::ilogb(value), 1 - bias);
  // With its leading one, the significand adds 1 to the exponent field, and a carry does the same.
  const double significand = std::nearbyint(std::ldexp(std::fabs(value), fraction_bits - exponent));
  const uint64_t bits = (static_cast<uint64_t>(exponent + bias - 1) << fraction_bits) +
                        static_cast<uint64_t>(significand);
  return sign | std::min(bits, infinity);
}

class ElementReader {
 public:
  explicit ElementReader(DType dtype) : dtype_(info(dtype)) {}

  Elements read(const Json& values) {
    for (Json first = values; !is_element(first);) {
      if (result_.shape.size() == most_rank()) values.fail("the arrays nest too deeply");
      const std::vector<Json> items = first.items();
      result_.shape.push_back(static_cast<int64_t>(items.size()));
      if (items.empty()) break;
      first = items[0];
    }
    read_axis(values, 0);
    return std::move(result_);
  }

 private:
  bool is_element(const Json& json) const {
    if (!json.is(JsonType::Array)) return true;
    if (dtype_.number != Number::Complex) return false;
    const std::vector<Json> items = json.items();
    return !items.empty() && !items[0].is(JsonType::Array);
  }

  void read_axis(const Json& json, size_t axis) {
    if (axis == result_.shape.size()) return read_element(json);
    const std::vector<Json> items = json.items();
    if (std::cmp_not_equal(items.size(), result_.shape[axis])) {
      json.fail(fmt::format("expected {} items, as in the first row, not {}", result_.shape[axis],
                            items.size()));
    }
    for (const Json& item : items) read_axis(item, axis + 1);
  }

  void read_element(const Json& json) {
    if (dtype_.number == Number::Complex) return read_complex(json);
    if (dtype_.number == Number::Floating && dtype_.itemsize > 1) {
      return read_real(json, dtype_.itemsize);
    }
    result_.bytes += little_endian(integer_bits(json), dtype_.itemsize);
  }

  void read_complex(const Json& json) {
    if (!json.is(JsonType::Array) || json.items().size() != 2) {
      json.fail("a complex element is [real, imaginary]");
    }
    for (const Json& part : json.items()) read_real(part, dtype_.itemsize / 2U);
  }

  void read_real(const Json& json, size_t width) {
    const double value = json.real();
    const auto single = static_cast<float>(value);
    const bool brain = dtype_.dtype == DType::BFloat16 || dtype_.dtype == DType::BComplex32;
    const uint64_t bits = width == 8   ? std::bit_cast<uint64_t>(value)
                          : width == 4 ? std::bit_cast<uint32_t>(single)
                                       : narrow_float(single, brain ? 7 : 10);
    result_.bytes += little_endian(bits, width);
  }

  uint64_t integer_bits(const Json& json) const {
    const DType dtype = dtype_.dtype;
    const bool is_signed =
        dtype_.number == Number::Signed || dtype == DType::QInt8 || dtype == DType::QInt32;
    const bool is_bool = dtype_.number == Number::Boolean;
    const bool is_unsigned = dtype_.number == Number::Unsigned || dtype == DType::QUInt8;
    if (dtype_.packing > 1 || !(is_signed || is_unsigned || is_bool)) {
      json.fail(fmt::format("{} takes \"hex\", not \"values\"", dtype_.name));
    }
    if (json.is(JsonType::Boolean)) return json.boolean() ? 1 : 0;

    const std::string digits = json.digits();
    const bool negative = digits.starts_with('-');
    uint64_t magnitude = 0;
    const auto parsed =
        std::from_chars(&digits[negative ? 1 : 0], digits.data() + digits.size(), magnitude);
    const unsigned bits = is_bool ? 1 : 8U * dtype_.itemsize - (is_signed ? 1 : 0);
    const uint64_t largest = UINT64_MAX >> (64 - bits);
    const uint64_t bound = !negative ? largest : is_signed ? largest + 1 : 0;
    if (parsed.ec != std::errc() || magnitude > bound) {
      json.fail(fmt::format("{} does not fit in {}", digits, dtype_.name));
    }
    return negative ? 0 - magnitude : magnitude;
  }

  const DTypeInfo& dtype_;
  Elements result_;
};

}  // namespace

Elements read_elements(const Json& values, DType dtype) {
  return ElementReader(dtype).read(values);
}

}  // namespace ptspec::description
