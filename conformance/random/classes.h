#pragma once

#include <set>
#include <string>

#include "conformance/random/generate.h"

// What a run of the differential properties must have met, for its passing to mean something.
namespace ptspec::random {

using Classes = std::set<std::string, std::less<>>;

// The checkpoint's feature tags, and finer classes: "strides:permuted", "dict:1001", "memo:65536".
Classes classes_of(const Checkpoint& checkpoint);

// All that the generator can reach with exact_features() in this release.
Classes reachable_classes(Version torch);

}  // namespace ptspec::random
