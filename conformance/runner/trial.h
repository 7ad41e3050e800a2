#pragma once

#include <filesystem>
#include <string>

#include "conformance/runner/adapter/adapter.h"
#include "conformance/runner/report/report.h"
#include "reference/torch/checkpoint.h"

// Runs an implementation on a file that is in no corpus. Our own reader's answer is the truth.
namespace ptspec::runner {

// Throws Error if our reader refuses the file.
Result try_file(Adapter& adapter, const std::filesystem::path& file);

// Saves it as NAME.pt, in a folder that is gone afterwards. Throws what save() throws.
Result try_checkpoint(Adapter& adapter, const Checkpoint& checkpoint, const std::string& name);

}  // namespace ptspec::runner
