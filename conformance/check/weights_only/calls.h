#pragma once

#include <span>

#include "conformance/check/weights_only/heap.h"

// What the allowed globals do. Each gives the result, or refuses where the real one raises.
namespace ptspec::rules::weights_only {

using Arguments = std::span<const Ref>;

Ref call(Heap& heap, Ref function, Arguments args);
Ref instantiate(Heap& heap, Ref cls, Arguments args);  // NEWOBJ
void set_state(Heap& heap, Ref object, Ref state);     // BUILD

// The part of call() and instantiate() for a global that is not allowed by default.
Ref call_foreign(Heap& heap, Ref function, Arguments args);
void build_foreign(Heap& heap, Ref object, Ref state);      // And of set_state(), for its instance.
std::string describe_target(const Heap& heap, Ref object);  // "a 'collections.deque'"

// The part of call() that makes tensors.
Ref rebuild(Heap& heap, Role function, Arguments args);
Ref make_parameter(Heap& heap, Ref data, Ref requires_grad);

// The bytes of a storage up to the last element of a view. Refuses an overflow.
uint64_t bytes_reached(int64_t offset, const Dims& size, const Dims& stride, DType dtype);

void require_count(Arguments args, size_t least, size_t most, const char* rule);

}  // namespace ptspec::rules::weights_only
