#include "reference/object/integer.h"

#include <algorithm>

#include "reference/support/endian.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"

namespace ptspec {
namespace {

bool is_negative(std::string_view bytes) {
  return !bytes.empty() && static_cast<unsigned char>(bytes.back()) >= 0x80;
}

// Drops the last byte for as long as it only repeats the sign.
std::string_view shortest(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view rest = bytes.substr(0, bytes.size() - 1);
    if (bytes.back() != (is_negative(rest) ? '\xff' : '\0')) break;
    bytes = rest;
  }
  return bytes;
}

// bytes = bytes * factor + addend, as an unsigned number that grows as needed.
void multiply_add(std::string& bytes, unsigned factor, unsigned addend) {
  unsigned carry = addend;
  for (char& byte : bytes) {
    carry += static_cast<unsigned char>(byte) * factor;
    byte = static_cast<char>(carry);
    carry >>= 8U;
  }
  if (carry != 0) bytes += static_cast<char>(carry);
}

// bytes /= divisor, as an unsigned number. Gives the remainder.
unsigned divide(std::string& bytes, unsigned divisor) {
  unsigned remainder = 0;
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte) {
    remainder = remainder << 8U | static_cast<unsigned char>(*byte);
    *byte = static_cast<char>(remainder / divisor);
    remainder %= divisor;
  }
  while (!bytes.empty() && bytes.back() == '\0') bytes.pop_back();
  return remainder;
}

void negate(std::string& bytes) {
  const size_t width = bytes.size();
  for (char& byte : bytes) byte = static_cast<char>(~byte);
  multiply_add(bytes, 1, 1);
  bytes.resize(width);
}

void check_digits(size_t count) {
  const uint64_t most = kDigitLimit.value_or(limits::kDecimalDigits);
  if (count <= most) return;
  throw kDigitLimit.passed("an integer is past the limit of " + std::to_string(most) +
                           " decimal digits");
}

}  // namespace

std::string encode_long(const Graph& graph, Ref integer) {
  if (const auto* big = graph.get_if<BigInt>(integer)) return big->bytes;
  return std::string(shortest(little_endian(graph.get<Int>(integer).value, 8)));
}

Ref decode_long(Graph& graph, std::string_view bytes) {
  std::string digits(shortest(bytes));
  if (digits.size() > 8) return graph.add(BigInt{std::move(digits)});
  digits.resize(8, is_negative(digits) ? '\xff' : '\0');
  return graph.integer(static_cast<int64_t>(from_little_endian(digits)));
}

std::string to_decimal(const Graph& graph, Ref integer) {
  if (const auto* small = graph.get_if<Int>(integer)) return std::to_string(small->value);
  std::string bytes = graph.get<BigInt>(integer).bytes;
  // Every byte is worth more than two digits.
  check_digits(bytes.size() * 2);
  const bool negative = is_negative(bytes);
  if (negative) negate(bytes);
  std::string text;
  while (!bytes.empty()) text += static_cast<char>('0' + divide(bytes, 10));
  check_digits(text.size());
  if (negative) text += '-';
  std::reverse(text.begin(), text.end());
  return text;
}

std::optional<Ref> from_decimal(Graph& graph, std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (text.empty() || text.find_first_not_of("0123456789") != text.npos) return std::nullopt;
  check_digits(text.size());
  std::string bytes;
  for (const char digit : text) multiply_add(bytes, 10, digit - '0');
  bytes += '\0';  // Room for the sign.
  if (negative) negate(bytes);
  return decode_long(graph, bytes);
}

}  // namespace ptspec
