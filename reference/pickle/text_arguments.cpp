#include "reference/pickle/text_arguments.h"

#include <cerrno>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "reference/support/text.h"

namespace ptspec::pickle {
namespace {

// Removes from `fewest` to `most` digits from the front of `text`.
std::optional<uint32_t> take_digits(std::string_view& text, int base, size_t fewest, size_t most) {
  const std::string_view digits = text.substr(0, most);
  uint32_t value = 0;
  const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), value, base).ptr;
  const auto count = static_cast<size_t>(end - digits.data());
  if (count < fewest) return std::nullopt;
  text.remove_prefix(count);
  return value;
}

char take_char(std::string_view& text) {
  const char c = text.front();
  text.remove_prefix(1);
  return c;
}

// Reads what follows a backslash.
bool take_escape(std::string_view& text, std::string& bytes) {
  if (text.empty()) return false;
  if (const auto octal = take_digits(text, 8, 1, 3)) {
    bytes += static_cast<char>(*octal);
    return true;
  }
  const char letter = take_char(text);
  if (letter == 'x') {
    const auto hex = take_digits(text, 16, 2, 2);
    if (hex) bytes += static_cast<char>(*hex);
    return hex.has_value();
  }
  constexpr std::string_view kLetters = "\\'\"abfnrtv";
  constexpr std::string_view kMeanings = "\\'\"\a\b\f\n\r\t\v";
  const size_t known = kLetters.find(letter);
  bytes += known == kLetters.npos ? std::string{'\\', letter} : std::string{kMeanings[known]};
  return true;
}

}  // namespace

std::optional<std::string_view> as_python_prints_int(std::string_view line) {
  const std::string_view digits = line.substr(line.starts_with('-') ? 1 : 0);
  const bool plain = line == "0" || (!digits.empty() && digits[0] >= '1' && digits[0] <= '9');
  return plain ? std::optional(line) : std::nullopt;
}

// By strtod, since not every standard library has from_chars for doubles.
std::optional<double> parse_float(std::string_view line) {
  // It would also take spaces, hexadecimal and the locale's own decimal point.
  if (line.empty() || line.find_first_not_of("0123456789+-.eEinfatyINFATY") != std::string::npos) {
    return std::nullopt;
  }
  std::string text(line);
  if (const size_t point = text.find('.'); point != std::string::npos) {
    text.replace(point, 1, std::localeconv()->decimal_point);
  }
  char* end = nullptr;
  errno = 0;
  const double value = std::strtod(text.c_str(), &end);
  const bool overflows = errno == ERANGE && std::isinf(value);
  return *end != '\0' || overflows ? std::nullopt : std::optional(value);
}

std::optional<std::string> parse_quoted_string(std::string_view line) {
  const bool quoted = line.starts_with('\'') || line.starts_with('"');
  if (!quoted || line.size() < 2 || line.back() != line.front()) return std::nullopt;
  line = line.substr(1, line.size() - 2);
  std::string bytes;
  while (!line.empty()) {
    const char c = take_char(line);
    if (c != '\\') {
      bytes += c;
    } else if (!take_escape(line, bytes)) {
      return std::nullopt;
    }
  }
  return bytes;
}

std::optional<std::string> parse_raw_unicode(std::string_view line) {
  std::string text;
  while (!line.empty()) {
    if (line.starts_with("\\u") || line.starts_with("\\U")) {
      const size_t count = line[1] == 'u' ? 4 : 8;
      line.remove_prefix(2);
      const auto code_point = take_digits(line, 16, count, count);
      if (!code_point || *code_point > 0x10FFFF) return std::nullopt;
      append_code_point(text, *code_point);
      continue;
    }
    // A backslash that follows a backslash starts no escape.
    if (line.starts_with("\\\\")) text += take_char(line);
    append_code_point(text, static_cast<unsigned char>(take_char(line)));
  }
  return text;
}

}  // namespace ptspec::pickle
