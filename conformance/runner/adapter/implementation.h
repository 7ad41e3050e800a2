#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "conformance/runner/adapter/words.h"
#include "conformance/runner/verdict.h"

namespace ptspec::runner {

enum class Role : uint8_t { Reader, Writer };
inline constexpr std::array<std::string_view, 2> kRoleNames = {"reader", "writer"};
inline std::string_view name_of(Role role) { return kRoleNames.at(static_cast<size_t>(role)); }

// Unless a timeout is given, a case has this many seconds, and one more for each of these bytes.
inline constexpr double kDefaultTimeout = 20;
inline constexpr uint64_t kBytesPerSecond = 4'000'000;

// What is being validated, with all that its maintainer declares about it.
struct Implementation {
  Role role = Role::Reader;
  Words command;
  bool long_lived = false;
  bool restarts = false;  // Long-lived, yet started anew for each request; see AdapterFault.
  std::optional<double> timeout;                   // Seconds for each case.
  std::set<std::string, std::less<>> unsupported;  // Feature tags.

  // Readers
  bool widens_floats = false;  // float16 and bfloat16 come as float32.
  bool needs_root_key = false;
  bool gives_tree = false;
  bool gives_parts = false;    // Of sparse and quantised tensors.
  bool gives_objects = false;  // The tensors inside objects.
  bool names_by_last_key = false;
  std::set<std::string, std::less<>> skipped;  // It leaves out the tensors with these features.

  // Writers
  bool flat = false;
  Level level = Level::Loads;  // The lowest that passes.
};

}  // namespace ptspec::runner
