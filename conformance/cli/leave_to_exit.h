#pragma once

#include <optional>

namespace ptspec::cli {

// Holds a value until the next call for its type. The last one is left to the exit of the process,
// since freeing a large graph object by object would add a tenth to the time.
template <class T>
std::optional<T>& left_to_exit() {
  static auto* const kept = new std::optional<T>;
  kept->reset();
  return *kept;
}

}  // namespace ptspec::cli
