#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "reference/object/graph.h"

namespace ptspec::pickle {

// In a cycle, a pickler asks one object for its reduction twice. This is true if `a` and `b` could
// be the two answers: they differ only in the identity of what was made anew. `spend` hears of the
// work, and may throw. `made_anew` gets those parts of `b`.
bool alike(const Graph& graph, Ref a, Ref b, const std::function<void(uint64_t steps)>& spend,
           std::vector<Ref>* made_anew = nullptr);

}  // namespace ptspec::pickle
