#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ptspec::runner {

// The gravest first: a wrong value does its harm in silence.
enum class Verdict : uint8_t {
  Wrong,
  Missing,
  Accepted,
  Crash,
  Timeout,
  Refused,
  Unsupported,
  Pass
};
inline constexpr std::array<std::string_view, 8> kVerdictNames = {
    "wrong", "missing", "accepted", "crash", "timeout", "refused", "unsupported", "pass"};

// How close a written file comes to torch's. Each level includes those before it.
enum class Level : uint8_t { None, Value, Loads, Bytes };
inline constexpr std::array<std::string_view, 4> kLevelNames = {"none", "value", "loads", "bytes"};

inline bool is_failure(Verdict verdict) { return verdict < Verdict::Unsupported; }

inline bool is_silent(Verdict verdict) { return verdict <= Verdict::Accepted; }

inline std::string_view name_of(Verdict verdict) {
  return kVerdictNames.at(static_cast<size_t>(verdict));
}
inline std::string_view name_of(Level level) { return kLevelNames.at(static_cast<size_t>(level)); }

template <class Enum, size_t N>
std::optional<Enum> named(const std::array<std::string_view, N>& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace ptspec::runner
