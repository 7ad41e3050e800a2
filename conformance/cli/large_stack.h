#pragma once

#include <functional>

namespace ptspec::cli {

// Gives what `command` returns or throws, on a stack with room for the limit on nesting.
int on_large_stack(const std::function<int()>& command);

}  // namespace ptspec::cli
