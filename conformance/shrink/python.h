#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "conformance/shrink/sample.h"

namespace ptspec::shrink {

// A program that builds the checkpoint with real torch, as `value`, and saves it to `file`. It
// imports and calls nothing that the checkpoint names outside torch, numpy, dill and Python's
// library. A comment says what the file has that this torch would not write.
std::string python_program(const Sample& sample, std::string_view file);

enum class Detail : uint8_t {
  Brief,  // {'w': t.t()}, where t is any small float32 tensor.
  Exact,  // {'w': torch.arange(1., 5.).view(2, 2).t()}
};

// One line for a person to read. Attributes and classes are in a shorthand that Python cannot run.
std::string python_expression(const Checkpoint& checkpoint, Detail detail);

}  // namespace ptspec::shrink
