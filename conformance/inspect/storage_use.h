#pragma once

#include <cstdint>
#include <span>

#include "conformance/inspect/inspection.h"

namespace ptspec::inspect {

// Counts the bytes of one storage that none of its tensors shows. Strided views are taken apart
// into runs of adjacent bytes while `runs_left` lasts; after that the count is a lower bound.
StorageUse use_of(const Storage& storage, std::span<const Tensor* const> tensors,
                  uint64_t& runs_left);

}  // namespace ptspec::inspect
