#pragma once

#include <cstdint>

#include "conformance/runner/causes/traits.h"
#include "reference/support/blob.h"

namespace ptspec::runner {

// The traits that lie in how the pickle at `start` fills and fetches its lists and dicts, which a
// graph no longer shows. Throws where the pickle is damaged, and keeps those found until then.
void add_container_traits(const Blob& bytes, uint64_t start, Traits& traits);

}  // namespace ptspec::runner
