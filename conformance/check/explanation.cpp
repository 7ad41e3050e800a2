#include "conformance/check/explanation.h"

#include <fmt/format.h>

#include <algorithm>

#include "reference/support/text.h"

namespace ptspec::rules {
namespace {

std::string indented(std::string_view text) {
  std::string lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines += fmt::format("{}{}\n", line.empty() ? "" : "  ", printable(line));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return lines;
}

}  // namespace

std::string explanation(const Rule& rule, std::span<const Citation> cases) {
  std::string list;
  for (const Citation& item : cases) list += fmt::format("{}\n  {}\n", item.id, item.catches);
  return rule.name + "\n\n" + indented(plain(rule.text)) + explanation_section("Cases", list);
}

std::string explanation_section(std::string_view heading, std::string_view text) {
  return text.empty() ? "" : fmt::format("\n{}\n{}", heading, indented(text));
}

}  // namespace ptspec::rules
