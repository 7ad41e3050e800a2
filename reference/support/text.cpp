#include "reference/support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

namespace ptspec {
namespace {

size_t sequence_length(unsigned char lead) {
  if (lead < 0x80) return 1;
  if (lead < 0xC0 || lead >= 0xF8) return 0;
  return lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
}

bool is_surrogate(char32_t c) { return c >= 0xD800 && c <= 0xDFFF; }

std::string backslash_escape(uint32_t c) {
  if (c == '\n') return "\\n";
  if (c == '\t') return "\\t";
  return c < 0x100 ? fmt::format("\\x{:02x}", c) : fmt::format("\\u{:04x}", c);
}

}  // namespace

std::optional<char32_t> take_code_point(std::string_view& text, Surrogates surrogates) {
  if (text.empty()) return std::nullopt;
  const auto lead = static_cast<unsigned char>(text[0]);
  const size_t length = sequence_length(lead);
  if (length == 0 || length > text.size()) return std::nullopt;
  char32_t c = length == 1 ? lead : lead & (0x7FU >> length);
  for (size_t i = 1; i < length; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xC0U) != 0x80) return std::nullopt;
    c = c << 6U | (next & 0x3FU);
  }
  constexpr std::array<char32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  if (c < kSmallest[length] || c > 0x10FFFF) return std::nullopt;
  if (is_surrogate(c) && surrogates == Surrogates::Refuse) return std::nullopt;
  text.remove_prefix(length);
  return c;
}

void append_code_point(std::string& text, char32_t code_point) {
  const unsigned rest = code_point < 0x80      ? 0
                        : code_point < 0x800   ? 1
                        : code_point < 0x10000 ? 2
                                               : 3;
  constexpr std::array<char32_t, 4> kLead = {0, 0xC0, 0xE0, 0xF0};
  text += static_cast<char>(kLead[rest] | code_point >> (6 * rest));
  for (unsigned i = rest; i-- > 0;)
    text += static_cast<char>(0x80U | (code_point >> (6 * i) & 0x3FU));
}

bool is_utf8(std::string_view text, Surrogates surrogates) {
  while (!text.empty()) {
    if (static_cast<unsigned char>(text.front()) < 0x80) {
      text.remove_prefix(1);
    } else if (!take_code_point(text, surrogates)) {
      return false;
    }
  }
  return true;
}

std::string latin1_to_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  for (const char byte : bytes) append_code_point(text, static_cast<unsigned char>(byte));
  return text;
}

std::optional<std::string> utf8_to_latin1(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const auto c = take_code_point(text, Surrogates::Refuse);
    if (!c || *c > 0xFF) return std::nullopt;
    bytes += static_cast<char>(*c);
  }
  return bytes;
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex(bytes.size() * 2, '0');
  for (size_t i = 0; i < bytes.size(); ++i) {
    const auto byte = static_cast<unsigned char>(bytes[i]);
    hex[2 * i] = kDigits[byte >> 4U];
    hex[2 * i + 1] = kDigits[byte & 0xFU];
  }
  return hex;
}

std::optional<std::string> from_hex(std::string_view hex) {
  if (hex.size() % 2 != 0) return std::nullopt;
  std::string bytes(hex.size() / 2, '\0');
  for (size_t i = 0; i < bytes.size(); ++i) {
    const char* pair = &hex[2 * i];
    unsigned byte = 0;
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) return std::nullopt;
    bytes[i] = static_cast<char>(byte);
  }
  return bytes;
}

bool steers_display(char32_t c) {
  const bool control = c < 0x20 || (c >= 0x7F && c <= 0x9F);
  const bool line_or_direction = (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  return control || line_or_direction || is_surrogate(c) || c == 0xFFFE || c == 0xFFFF;
}

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }))
    return std::string(text);
  std::string shown;
  while (!text.empty()) {
    const auto c = take_code_point(text, Surrogates::Allow);
    if (!c) {
      shown += backslash_escape(static_cast<unsigned char>(text[0]));
      text.remove_prefix(1);
    } else if (steers_display(*c)) {
      shown += backslash_escape(*c);
    } else {
      append_code_point(shown, *c);
    }
  }
  return shown;
}

std::string repr(std::string_view text, size_t longest) {
  size_t end = std::min(text.size(), longest);
  while (end > 0 && end < text.size() && sequence_length(text[end]) == 0) --end;
  std::string escaped;
  for (const char c : text.substr(0, end)) {
    if (c == '\\' || c == '\'') escaped += '\\';
    escaped += c;
  }
  return "'" + printable(escaped) + (end < text.size() ? "'..." : "'");
}

}  // namespace ptspec
