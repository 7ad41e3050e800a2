#pragma once

#include <optional>

#include "reference/container/archive.h"
#include "reference/container/host.h"

namespace ptspec {

// The first host, in the order of the enum, that gives the name hash in the archive's id.
std::optional<Host> detect_host(const Archive& archive);

}  // namespace ptspec
