#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "conformance/runner/adapter/words.h"
#include "conformance/runner/verdict.h"

namespace ptspec::runner {

enum class Role : uint8_t { Reader, Writer };
inline constexpr std::array<std::string_view, 2> kRoleNames = {"reader", "writer"};
inline std::string_view name_of(Role role) { return kRoleNames.at(static_cast<size_t>(role)); }

inline constexpr double kDefaultTimeout = 20;

// What is being validated, with all that its maintainer declares about it.
struct Implementation {
  Role role = Role::Reader;
  Words command;
  bool long_lived = false;
  double timeout = kDefaultTimeout;                // Seconds for each case.
  std::set<std::string, std::less<>> unsupported;  // Feature tags.

  // Readers
  bool widens_floats = false;  // float16 and bfloat16 come as float32.
  bool needs_root_key = false;
  bool gives_tree = false;
  bool gives_parts = false;  // Of sparse and quantised tensors.

  // Writers
  bool flat = false;
  Level level = Level::Loads;  // The lowest that passes.
};

}  // namespace ptspec::runner
