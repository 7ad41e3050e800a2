#pragma once

#include <functional>

#include "conformance/check/weights_only/calls.h"
#include "reference/pickle/opcodes.h"
#include "reference/pickle/scanner.h"

namespace ptspec::rules::weights_only {

bool is_allowed(pickle::Op op);

// Gives the storage for the items of a persistent id, less the first, which is 'storage'.
using PersistentLoad = std::function<Ref(Arguments id)>;

// Runs one pickle, and leaves the scanner after its STOP. `start` is the offset in the file of the
// scanner's blob, if it has one. Notes in the heap what only the restricted unpickler refuses, and
// throws for what any would.
Ref unpickle(Heap& heap, pickle::Scanner& scanner, std::optional<uint64_t> start,
             const PersistentLoad& persistent_load = {});

}  // namespace ptspec::rules::weights_only
