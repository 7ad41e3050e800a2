#pragma once

#include <array>
#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace ptspec::runner {

// A release of ptspec.
struct Release {
  std::array<unsigned, 3> numbers{};

  static Release first();
  static Release current();
  static std::optional<Release> parse(std::string_view text);  // "0.2.0" or "0.2"

  std::string text() const;
  friend auto operator<=>(const Release&, const Release&) = default;
};

// Whether `text` names a release, and a later one than `release`.
bool is_after(std::string_view text, const Release& release);

}  // namespace ptspec::runner
