#pragma once

#include <span>

#include "conformance/runner/causes/cluster.h"

namespace ptspec::runner {

// Says of each cluster only what the evidence shows. No two get the same title.
std::vector<Cause> state_causes(const std::vector<Cluster>& clusters, const Evidence& evidence,
                                std::span<const Observation> observations);

}  // namespace ptspec::runner
