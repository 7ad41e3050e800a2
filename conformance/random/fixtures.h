#pragma once

#include <string_view>

// Generated graphs name classes and functions of this module, whose text is oracle/fixtures.py.
namespace ptspec::random {

inline constexpr const char* kFixtures = "ptspec_fixtures";

// A call of a function with this prefix stands for the real object that it returns.
inline constexpr std::string_view kMakerPrefix = "make_";

}  // namespace ptspec::random
