#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace ptspec::runner {

inline constexpr std::string_view kBlanks = " \t\r\n";
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

inline std::string_view without_mark(std::string_view text) {
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

// Removes from `text` all up to the first of `ends` and that one too, and gives what was before it.
inline std::string_view take_until(std::string_view& text, std::string_view ends) {
  const std::string_view taken = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

// A line ends at LF, CRLF or CR.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view before = text;
  const std::string_view line = take_until(text, "\r\n");
  if (before.substr(line.size()).starts_with("\r\n")) text.remove_prefix(1);
  return line;
}

inline std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) lines.push_back(take_line(text));
  return lines;
}

inline std::string_view first_line(std::string_view text) { return take_line(text); }

}  // namespace ptspec::runner
