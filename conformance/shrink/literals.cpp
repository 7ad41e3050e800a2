#include "conformance/shrink/literals.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cmath>

#include "reference/support/text.h"

namespace ptspec::shrink {
namespace {

std::string escaped(char32_t c) {
  const auto code = static_cast<uint32_t>(c);
  if (c == '\'' || c == '\\') return {'\\', static_cast<char>(c)};
  if (c >= ' ' && c <= '~') return {static_cast<char>(c)};
  if (code <= 0xFF) return fmt::format("\\x{:02x}", code);
  return code <= 0xFFFF ? fmt::format("\\u{:04x}", code) : fmt::format("\\U{:08x}", code);
}

}  // namespace

std::string str_literal(std::string_view text) {
  if (text.size() > 20 && text.find_first_not_of('x') == std::string_view::npos) {
    return fmt::format("'x' * {}", text.size());
  }
  std::string literal = "'";
  while (!text.empty()) {
    const std::optional<char32_t> c = take_code_point(text, Surrogates::Allow);
    // A file name need not be UTF-8; Python spells a stray byte of one as a surrogate.
    literal += escaped(c ? *c : 0xDC00 + static_cast<unsigned char>(text.front()));
    if (!c) text.remove_prefix(1);
  }
  return literal + '\'';
}

std::string bytes_literal(std::string_view data) {
  std::string literal = "b'";
  for (const unsigned char byte : data) literal += escaped(byte);
  return literal + '\'';
}

std::string float_literal(double value) {
  if (std::isnan(value)) {
    return fmt::format("struct.unpack('>d', bytes.fromhex('{:016x}'))[0]",
                       std::bit_cast<uint64_t>(value));
  }
  if (std::isinf(value)) return fmt::format("float('{}')", value);
  const std::string digits = fmt::format("{}", value);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string big_int_literal(std::string_view bytes) {
  if (bytes.find_first_not_of('\0') == bytes.size() - 1) {
    return fmt::format("({:d} << {})", static_cast<int8_t>(bytes.back()), 8 * (bytes.size() - 1));
  }
  return fmt::format("int.from_bytes(bytes.fromhex('{}'), 'little', signed=True)", to_hex(bytes));
}

std::string tuple_literal(const Dims& dims) {
  return fmt::format("({}{})", fmt::join(dims, ", "), dims.size() == 1 ? "," : "");
}

}  // namespace ptspec::shrink
