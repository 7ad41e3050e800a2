#pragma once

#include <string_view>

#include "reference/support/version.h"

// Below protocol 3 a pickle names globals as Python 2 did, so that Python 2 can read it.
namespace ptspec::pickle {

struct GlobalName {
  std::string_view module;
  std::string_view name;

  friend bool operator==(GlobalName, GlobalName) = default;
};

// One name depends on the Python that saves. Loading follows the newest, and leaves that name
// alone.
GlobalName to_python2(GlobalName name, Version python = {3, 13});
GlobalName to_python3(GlobalName name);

}  // namespace ptspec::pickle
