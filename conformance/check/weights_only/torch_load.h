#pragma once

#include <string_view>

#include "conformance/check/weights_only/prediction.h"
#include "reference/support/blob.h"

// A model of torch.load(file, map_location="cpu") of 2.14, as far as it decides between success and
// failure. It is apart from our own reader, which is stricter in some things and laxer in others.
namespace ptspec::rules::weights_only {

// `name` is the file's path, if it has one. Throws only if a read fails.
Prediction predict(const BlobPtr& file, std::string_view name = {});

}  // namespace ptspec::rules::weights_only
