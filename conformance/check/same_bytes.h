#pragma once

#include "reference/support/blob.h"
#include "reference/torch/checkpoint.h"
#include "reference/zip/archive.h"

namespace ptspec::rules {

// Whether saving `checkpoint` gives exactly `file`, from which it was loaded; `archive` is null for
// a legacy file. Stops at the first difference, and reads a large storage once. Throws what save()
// throws.
bool saves_as(const Checkpoint& checkpoint, const Blob& file, const Archive* archive);

}  // namespace ptspec::rules
