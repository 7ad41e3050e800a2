#pragma once

#include <cstdint>
#include <string_view>

#include "reference/zip/host.h"

namespace ptspec {

// What std::hash<std::string> gives on a 64-bit `host`, whichever machine asks.
uint64_t string_hash(Host host, std::string_view text);

}  // namespace ptspec
