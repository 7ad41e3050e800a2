#pragma once

#include <optional>
#include <string_view>

#include "reference/format/load_report.h"
#include "reference/support/error.h"
#include "reference/torch/checkpoint.h"

// What is amiss with a value that loads well.
namespace ptspec::rules {

// A tensor that a big-endian machine saved, and that neither torch.load nor we give back as it was.
std::optional<Finding> misread_byte_order(const Checkpoint& checkpoint, const LoadReport& report);

// A dict or a set with one key twice, which no Python object has, so torch cannot have saved.
std::optional<Finding> repeated_key(const Checkpoint& checkpoint);

// Whether torch.load is sure to load what this saves as: dense tensors of the usual dtypes in plain
// containers. Unless the pickle pops a value, as for a cycle through a tuple, it does so by
// default. This is far quicker to tell than a prediction from the file.
bool is_ordinary(const Checkpoint& checkpoint, std::string_view file_name = {});

}  // namespace ptspec::rules
