#pragma once

#include <vector>

#include "conformance/runner/causes/cluster.h"

namespace ptspec::runner {

// One bug may show in several ways. This joins clusters, the best pair first, while one trigger
// explains two of them about as well as their own do.
void join_clusters(std::vector<Cluster>& clusters, const Evidence& evidence);

}  // namespace ptspec::runner
