#include "conformance/random/data.h"

#include <bit>

#include "conformance/random/choices.h"
#include "reference/torch/dtype.h"

namespace ptspec::random {
namespace {

// A prime, so that the pattern lines up with no shape; small, so that every float is finite.
constexpr int kPeriod = 59;

void append_element(std::string& data, uint64_t bits, size_t size) {
  for (size_t i = 0; i < size; ++i) data += static_cast<char>(bits >> (8 * i));
}

bool counts_up(DType dtype) {
  const Number number = info(dtype).number;
  return dtype == DType::Float32 || dtype == DType::Float64 || number == Number::Signed ||
         number == Number::Unsigned;
}

uint64_t bits_of(DType dtype, int64_t value) {
  if (dtype == DType::Float32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (dtype == DType::Float64) return std::bit_cast<uint64_t>(static_cast<double>(value));
  return static_cast<uint64_t>(value);
}

}  // namespace

std::string random_data(uint64_t seed, DType dtype, int64_t count) {
  const DTypeInfo& facts = info(dtype);
  const bool is_float = facts.number == Number::Floating || facts.number == Number::Complex;
  const size_t part = facts.number == Number::Complex ? facts.itemsize / 2 : facts.itemsize;
  Choices choose(seed);
  std::string data(static_cast<size_t>(count) * facts.itemsize, '\0');
  for (size_t i = 0; i < data.size(); ++i) {
    const uint64_t bits = choose.bits();
    uint64_t byte = 1 + bits % 255;
    if (facts.number == Number::Boolean) byte = bits % 2;
    // The last byte of a float has its sign and the top of its exponent.
    if (is_float && i % part == part - 1) {
      byte = (bits >> 63U << 7U) | (part == 1 ? 0x08 + bits % 0x68 : 0x3C + bits % 8);
    }
    data[i] = static_cast<char>(byte);
  }
  return data;
}

std::string simple_data(DType dtype, int64_t count) {
  const int64_t itemsize = info(dtype).itemsize;
  std::string data;
  if (counts_up(dtype)) {
    for (int64_t i = 1; i <= count; ++i) append_element(data, bits_of(dtype, i), itemsize);
    return data;
  }
  for (int64_t i = 0; i < count * itemsize; ++i) {
    data += static_cast<char>(dtype == DType::Bool ? static_cast<int>(i % 3 < 2) : 1 + i % kPeriod);
  }
  return data;
}

std::string int64_data(const Dims& values) {
  std::string data;
  for (const int64_t value : values) append_element(data, static_cast<uint64_t>(value), 8);
  return data;
}

}  // namespace ptspec::random
