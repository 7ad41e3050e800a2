#pragma once

#include <optional>

#include "reference/object/graph.h"
#include "reference/pickle/history.h"
#include "reference/support/error.h"

// What a pickle does besides making its result.
namespace ptspec::pickle {

inline constexpr const char* kEffectAdvice =
    "torch.load runs it; if you trust the file, load it with torch and save it again";

// Ties each popped call to the object beside it, so that a save writes it there again. Gives a
// finding if one has no such object.
std::optional<Finding> keep_effects(Graph& graph, Ref root, const History& history);

// The same finding if that object is no longer part of `root`, being one with the call that took
// it.
std::optional<Finding> stranded_effect(const Graph& graph, Ref root);

// Throws if a container is fetched and changed after a call has taken it. No pickler does that, but
// for dill with a function's globals, which keep_effects() keeps.
void require_calls_in_order(const Graph& graph, const History& history);

// The error for a call that a reader would otherwise evaluate on the later contents of `argument`.
Error changed_argument_error(const Graph& graph, Ref argument);

}  // namespace ptspec::pickle
