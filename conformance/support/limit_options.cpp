#include "conformance/support/limit_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <memory>

#include "reference/support/text.h"

namespace ptspec {
namespace {

std::string with_dashes(std::string_view name) {
  std::string text(name);
  std::ranges::replace(text, '_', '-');
  return text;
}

std::string name_the_option(std::string_view name) {
  return fmt::format("raise it with --limit {0}=N, or lift it with --limit {0}=none",
                     with_dashes(name));
}

uint64_t limit_value(const std::string& name, std::string_view text) {
  if (text == "none") return Limits::kNone;
  uint64_t value = 0;
  const char* end = std::to_address(text.end());
  const auto read = std::from_chars(std::to_address(text.begin()), end, value);
  if (read.ec == std::errc() && read.ptr == end) return value;
  throw Error::usage(fmt::format("--limit {0} takes digits or 'none', as in {0}=1000000, not {1}",
                                 name, repr(text)));
}

}  // namespace

Limits parse_limit_options(const std::vector<std::string>& settings) {
  Limits limits{.how_to_raise = name_the_option};
  for (const std::string_view setting : settings) {
    const std::string name = with_dashes(setting.substr(0, setting.find('=')));
    const auto is_named = [&](const Limit& limit) { return with_dashes(limit.name) == name; };
    const auto limit = std::ranges::find_if(kEveryLimit, is_named);
    if (limit == kEveryLimit.end()) {
      throw Error::usage(
          fmt::format("--limit has no limit named {}; it has {}", repr(name), limit_names()));
    }
    limits.*limit->member =
        limit_value(name, setting.substr(std::min(name.size() + 1, setting.size())));
  }
  return limits;
}

std::vector<std::string> limit_options(const Limits& limits) {
  std::vector<std::string> options;
  for (const Limit& limit : kEveryLimit) {
    const std::optional<uint64_t>& value = limits.*limit.member;
    if (value) options.push_back(fmt::format("--limit={}={}", with_dashes(limit.name), *value));
  }
  return options;
}

std::string limit_names() {
  std::string names;
  for (const Limit& limit : kEveryLimit)
    names += (names.empty() ? "" : ", ") + with_dashes(limit.name);
  return names;
}

}  // namespace ptspec
