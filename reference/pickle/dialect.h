#pragma once

#include <cstdint>

#include "reference/support/version.h"

namespace ptspec::pickle {

// CPython has two picklers. torch uses the one written in C, unless it is given a pickle_module.
enum class Flavour : uint8_t { C, Python };

// All that decides the bytes of a pickle, besides the object.
struct Dialect {
  int protocol = 2;
  Flavour flavour = Flavour::C;
  Version python{3, 13};

  friend bool operator==(const Dialect&, const Dialect&) = default;
};

}  // namespace ptspec::pickle
