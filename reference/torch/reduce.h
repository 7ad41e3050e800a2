#pragma once

#include "reference/object/graph.h"
#include "reference/pickle/reduction.h"
#include "reference/torch/profile.h"

namespace ptspec {

// The __reduce_ex__ of each of torch's types, as the profile's release has it. Adds the objects
// that torch would create. Throws Error::unsaveable for what that release refuses or would lose.
pickle::Reduction reduce_torch_value(Graph& graph, Ref obj, const Profile& profile);

// False for one that torch takes for an ordinary tensor, and then fails to save.
bool looks_like_wrapper(const WrapperTensor& wrapper);

// What a subclass without attributes gives as its state: None, or else an empty dict.
bool empty_state_is_none(const Profile& profile);

// False for a state that is absent, None or an empty dict.
bool has_attributes(const Graph& graph, Ref state);

}  // namespace ptspec
