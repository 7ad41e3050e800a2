#pragma once

#include <string>

#include "reference/support/error.h"
#include "reference/torch/checkpoint.h"

// For the commands that succeed, yet leave the user with something that needs care.
namespace ptspec::cli {

void warn(const std::string& file, const Finding& finding);

enum class Loads : bool { Any, ByDefault };

// Warns if torch.load cannot load the file that was just written, or misreads it. A pipe cannot be
// read back, and gets no warning.
void warn_unless_torch_loads(const Checkpoint& checkpoint, const std::string& output, Loads wanted);

}  // namespace ptspec::cli
