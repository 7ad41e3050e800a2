#pragma once

#include <optional>

#include "reference/support/error.h"
#include "reference/zip/archive.h"

// What torch.load(file, map_location="cpu") of 2.14 does, as far as it decides between success and
// failure. It is apart from our own reader, which is stricter in some things and laxer in others.
namespace ptspec::rules::weights_only {

// `opened` is the file's archive, or null if the caller has none. Throws only if a read fails.
std::optional<Finding> refusal(const BlobPtr& file, const Archive* opened);

}  // namespace ptspec::rules::weights_only
