#include "reference/support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

namespace ptspec {
namespace {

size_t sequence_length(unsigned char lead) {
  if (lead < 0x80) return 1;
  if (lead < 0xC0 || lead >= 0xF8) return 0;
  return lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
}

bool is_surrogate(char32_t c) { return c >= 0xD800 && c <= 0xDFFF; }

bool is_continuation(uint8_t byte) { return (byte & 0xC0U) == 0x80; }
bool leads_latin1(uint8_t byte) { return (byte & 0xFEU) == 0xC2; }

// Protocol 2 carries gigabytes of arrays as Latin-1 text, in which no branch can be predicted. So
// the loops over it have none, and a fixed length lets the compiler take many bytes at a time.
constexpr size_t kTextBlock = 64;

// Absent unless the block is Latin-1. It also reads the byte that follows.
std::optional<Repertoire> repertoire_of_block(std::string_view block) {
  uint8_t all_bits = 0;
  uint8_t faults = is_continuation(block[0]) ? 1 : 0;
  for (size_t i = 0; i < kTextBlock; ++i) {
    const auto byte = static_cast<uint8_t>(block[i]);
    all_bits |= byte;
    faults |= static_cast<uint8_t>(leads_latin1(byte) != is_continuation(block[i + 1]));
    faults |= static_cast<uint8_t>(leads_latin1(byte) != (byte >= 0xC0));
  }
  if (faults != 0) return std::nullopt;
  return all_bits < 0x80 ? Repertoire::Ascii : Repertoire::Latin1;
}

Repertoire repertoire_by_characters(std::string_view text) {
  using enum Repertoire;
  Repertoire widest = Ascii;
  while (!text.empty()) {
    if (static_cast<unsigned char>(text.front()) < 0x80) {
      text.remove_prefix(1);
      continue;
    }
    const auto c = take_code_point(text, Surrogates::Allow);
    if (!c) return NotUtf8;
    widest = std::max(widest, *c <= 0xFF ? Latin1 : is_surrogate(*c) ? WithSurrogates : Unicode);
  }
  return widest;
}

// 16 for what is no hex digit.
constexpr auto kHexValues = [] {
  std::array<uint8_t, 256> values{};
  values.fill(16);
  for (uint8_t i = 0; i < 16; ++i) {
    values[static_cast<uint8_t>("0123456789abcdef"[i])] = i;
    values[static_cast<uint8_t>("0123456789ABCDEF"[i])] = i;
  }
  return values;
}();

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

Repertoire repertoire_of(std::string_view text) {
  Repertoire widest = Repertoire::Ascii;
  while (text.size() > kTextBlock && widest != Repertoire::NotUtf8) {
    const std::optional<Repertoire> latin1 = repertoire_of_block(text);
    const std::string_view block =
        latin1 ? text.substr(0, kTextBlock + (is_continuation(text[kTextBlock]) ? 1 : 0))
               : whole_characters(text, kTextBlock);
    widest = std::max(widest, latin1 ? *latin1 : repertoire_by_characters(block));
    text.remove_prefix(block.size());
  }
  return std::max(widest, repertoire_by_characters(text));
}

std::string_view whole_characters(std::string_view text, size_t least) {
  size_t end = least;
  while (end < text.size() && end < least + 3 && is_continuation(text[end])) ++end;
  return text.substr(0, end);
}

bool is_utf8(std::string_view text, Surrogates surrogates) {
  return repertoire_of(text) <=
         (surrogates == Surrogates::Allow ? Repertoire::WithSurrogates : Repertoire::Unicode);
}

std::string latin1_to_utf8(std::string_view bytes) {
  const size_t size = utf8_size_of_latin1(bytes);
  if (size == bytes.size()) return std::string(bytes);
  static constexpr auto kSpellings = [] {
    std::array<std::array<char, 2>, 256> pairs{};
    for (unsigned c = 0; c < pairs.size(); ++c)
      pairs[c] = {static_cast<char>(c < 0x80 ? c : 0xC0U | c >> 6U), static_cast<char>(c & 0xBFU)};
    return pairs;
  }();
  std::string text(size + 1, '\0');
  char* out = text.data();
  for (const char c : bytes) {
    const auto byte = static_cast<uint8_t>(c);
    std::memcpy(out, kSpellings[byte].data(), 2);
    out += 1 + (byte >> 7U);
  }
  text.pop_back();
  return text;
}

size_t utf8_size_of_latin1(std::string_view bytes) {
  size_t size = bytes.size();
  for (; bytes.size() >= kTextBlock; bytes.remove_prefix(kTextBlock)) {
    uint8_t wide = 0;
    for (size_t i = 0; i < kTextBlock; ++i) wide += static_cast<uint8_t>(bytes[i]) >> 7U;
    size += wide;
  }
  for (const char c : bytes) size += static_cast<uint8_t>(c) >> 7U;
  return size;
}

std::optional<std::string> utf8_to_latin1(std::string_view text) {
  if (repertoire_of(text) > Repertoire::Latin1) return std::nullopt;
  std::string bytes(text);
  narrow_to_latin1(bytes);
  return bytes;
}

// The byte after 0xC2 is the character, and the one after 0xC3 lacks only its bit 6.
void narrow_to_latin1(std::string& text) {
  char* out = text.data();
  unsigned previous = 0;
  for (const char c : text) {
    const auto byte = static_cast<uint8_t>(c);
    *out = static_cast<char>(byte | static_cast<unsigned>(previous == 0xC3) << 6U);
    out += static_cast<size_t>(byte < 0xC0);
    previous = byte;
  }
  text.resize(static_cast<size_t>(out - text.data()));
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex(bytes.size() * 2, '0');
  char* out = hex.data();
  for (const char c : bytes) {
    *out++ = kDigits[static_cast<uint8_t>(c) >> 4U];
    *out++ = kDigits[static_cast<uint8_t>(c) & 0xFU];
  }
  return hex;
}

std::optional<std::string> from_hex(std::string_view hex) {
  if (hex.size() % 2 != 0) return std::nullopt;
  std::string bytes(hex.size() / 2, '\0');
  char* out = bytes.data();
  for (size_t i = 0; i < hex.size(); i += 2) {
    const unsigned high = kHexValues[static_cast<uint8_t>(hex[i])];
    const unsigned low = kHexValues[static_cast<uint8_t>(hex[i + 1])];
    if ((high | low) >= 16) return std::nullopt;
    *out++ = static_cast<char>(high << 4U | low);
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
