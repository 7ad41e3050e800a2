#include "conformance/description/numbers.h"

#include <algorithm>

#include "reference/object/integer.h"
#include "reference/support/text.h"

namespace ptspec::description {
namespace {

constexpr size_t kLongestDecimalBytes = 128;

// Little-endian two's complement.
void negate(std::string& bytes) {
  unsigned carry = 1;
  for (char& byte : bytes) {
    carry += static_cast<unsigned char>(~static_cast<unsigned char>(byte));
    byte = static_cast<char>(carry);
    carry >>= 8U;
  }
}

}  // namespace

std::string integer_text(const Graph& graph, Ref integer) {
  std::string bytes = encode_long(graph, integer);
  if (bytes.size() <= kLongestDecimalBytes) return to_decimal(graph, integer);
  const bool negative = static_cast<unsigned char>(bytes.back()) >= 0x80;
  if (negative) negate(bytes);
  std::ranges::reverse(bytes);
  const std::string digits = to_hex(bytes);
  return (negative ? "-0x" : "0x") + digits.substr(digits.find_first_not_of('0'));
}

std::optional<Ref> parse_integer(Graph& graph, std::string_view text) {
  const bool negative = text.starts_with('-');
  const std::string_view magnitude = text.substr(negative ? 1 : 0);
  if (!magnitude.starts_with("0x") || magnitude.size() == 2) return from_decimal(graph, text);
  // Leading zeros make whole bytes, and room for the sign.
  std::string digits(magnitude.size() % 2 == 0 ? "00" : "000");
  digits += magnitude.substr(2);
  auto bytes = from_hex(digits);
  if (!bytes) return std::nullopt;
  std::ranges::reverse(*bytes);
  if (negative) negate(*bytes);
  return decode_long(graph, *bytes);
}

}  // namespace ptspec::description
