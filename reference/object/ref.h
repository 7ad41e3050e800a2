#pragma once

#include <compare>
#include <cstdint>

namespace ptspec {

// The identity of an object in a Graph, as id() is in Python. A default Ref is absent; Python's
// None is an object like any other.
struct Ref {
  static constexpr uint32_t kAbsent = UINT32_MAX;
  uint32_t id = kAbsent;

  explicit operator bool() const { return id != kAbsent; }
  friend auto operator<=>(Ref, Ref) = default;
};

}  // namespace ptspec
