#pragma once

#include <string>

#include "reference/support/error.h"

namespace ptspec {

// What `action` throws, as text.
template <typename Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace ptspec
