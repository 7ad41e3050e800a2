#pragma once

#include "conformance/check/weights_only/heap.h"

namespace ptspec::rules::weights_only {

// Refuses a sparse or nested tensor whose indices do not fit. torch checks those of a sparse tensor
// only in a weights-only load.
void check_invariants(Heap& heap, uint64_t file_bytes, bool big_endian);

}  // namespace ptspec::rules::weights_only
