#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "reference/support/error.h"

// What each fuzz target defines. An exception that leaves it is a finding.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace ptspec::fuzz {

inline std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// Aborts unless the promise `holds`, which makes libFuzzer keep the input.
inline void require(bool holds, std::string_view promise, std::string_view detail = {}) {
  if (holds) return;
  const std::string line = "broken: " + std::string(promise) + ". " + std::string(detail) + "\n";
  std::fputs(line.c_str(), stderr);
  std::abort();
}

// Runs `action`, and gives the Error that it throws, if any.
template <typename Action>
std::optional<Error> refusal_of(const Action& action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    require(!error.finding().message.empty(), "a refusal gives its cause");
    return error;
  }
}

}  // namespace ptspec::fuzz
