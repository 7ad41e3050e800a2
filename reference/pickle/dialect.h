#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "reference/support/version.h"

namespace ptspec::pickle {

inline constexpr int kHighestProtocol = 5;
inline constexpr size_t kBatchSize = 1000;

// CPython has two picklers. torch uses the one written in C, unless it is given a pickle_module.
// dill's is derived from the one written in Python.
enum class Flavour : uint8_t { C, Python, Dill };

std::string_view to_string(Flavour flavour);  // "c", "python", "dill"

// All that decides the bytes of a pickle, besides the object.
struct Dialect {
  int protocol = 2;
  Flavour flavour = Flavour::C;
  Version python{3, 13};

  friend bool operator==(const Dialect&, const Dialect&) = default;
};

// The first Python that writes a nested class without memoising the class around it.
inline constexpr Version kInlineGetattrSince{3, 12};

// True for the globals that dill writes as GLOBAL with no put, at every use and every protocol.
bool dill_leaves_unmemoised(std::string_view module, std::string_view name);

// Throws Error::usage for a protocol that cannot be written.
void validate(const Dialect& dialect);

}  // namespace ptspec::pickle
