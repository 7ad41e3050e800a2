#include "conformance/support/markup.h"

#include <array>
#include <cstdint>

#include "reference/support/text.h"

namespace ptspec {

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    switch (c) {
      case '&':
        escaped += "&amp;";
        break;
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      case '"':
        escaped += "&quot;";
        break;
      case '\'':
        escaped += "&#39;";
        break;
      default:
        escaped += c;
    }
  }
  return escaped;
}

std::string json_quote(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const auto decoded = take_code_point(text, Surrogates::Allow);
    if (!decoded) text.remove_prefix(1);
    const uint32_t c = decoded.value_or(0xFFFD);
    if (c == '"' || c == '\\') quoted += '\\';
    if (c == '\n') {
      quoted += "\\n";
    } else if (steers_display(c)) {
      const std::array bytes = {static_cast<char>(c >> 8U), static_cast<char>(c)};
      quoted.append("\\u").append(to_hex({bytes.data(), bytes.size()}));
    } else {
      append_code_point(quoted, c);
    }
  }
  return quoted + '"';
}

}  // namespace ptspec
