#include "conformance/runner/release.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <memory>

#include "conformance/corpus/corpus.h"
#include "conformance/runner/adapter/lines.h"

namespace ptspec::runner {

Release Release::first() { return parse(corpus::kFirstRelease).value(); }
Release Release::current() { return parse(PTSPEC_VERSION).value(); }

std::optional<Release> Release::parse(std::string_view text) {
  Release release;
  size_t count = 0;
  for (; !text.empty() && count < release.numbers.size(); ++count) {
    const std::string_view digits = take_until(text, ".");
    const char* end = std::to_address(digits.end());
    const auto read =
        std::from_chars(std::to_address(digits.begin()), end, release.numbers.at(count));
    if (read.ec != std::errc() || read.ptr != end) return std::nullopt;
  }
  return count >= 2 && text.empty() ? std::optional(release) : std::nullopt;
}

std::string Release::text() const { return fmt::format("{}", fmt::join(numbers, ".")); }

bool is_after(std::string_view text, const Release& release) {
  return Release::parse(text) > release;
}

}  // namespace ptspec::runner
