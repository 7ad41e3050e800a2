#pragma once

#include <string>
#include <string_view>

#include "reference/torch/checkpoint.h"

namespace ptspec::shrink {

// A program that builds a generated checkpoint with real torch, as `value`, and saves it to `file`.
std::string python_program(const Checkpoint& checkpoint, std::string_view file);

}  // namespace ptspec::shrink
