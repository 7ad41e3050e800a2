#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace ptspec {

// A release of torch or of Python. Patch releases write the same bytes, so they are not told apart.
struct Version {
  int major = 0;
  int minor = 0;

  friend auto operator<=>(Version, Version) = default;
};

std::string to_string(Version version);

// Takes "2.14", and also what torch.__version__ says: "2.14.1+cpu".
std::optional<Version> parse_version(std::string_view text);

}  // namespace ptspec
