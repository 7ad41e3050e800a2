#pragma once

#include <string>
#include <vector>

#include "reference/support/limits.h"

// The option --limit, whose values are NAME=NUMBER or NAME=none.
namespace ptspec {

// Refusals under these limits name the option. Throws Error::usage.
Limits parse_limit_options(const std::vector<std::string>& settings);

// The arguments that give another ptspec process these limits.
std::vector<std::string> limit_options(const Limits& limits);

std::string limit_names();  // With commas between them.

}  // namespace ptspec
