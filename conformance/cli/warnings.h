#pragma once

#include <string>

#include "conformance/check/rewrite.h"

// For the commands that succeed, yet leave the user with something that needs care.
namespace ptspec::cli {

void warn(const std::string& file, const Finding& finding);

// A pipe cannot be read back, and so gets no warning.
rules::ReadBack read_back(const std::string& output);

}  // namespace ptspec::cli
