#pragma once

#include <string>

#include "conformance/corpus/corpus.h"

namespace ptspec::golden {

// The bytes of the random checkpoint that `source` names; the same on every machine. Throws
// Error::usage for an unknown feature, and for options that no checkpoint meets.
std::string random_file(const corpus::Source& source);

// The last part of its id: "7-012" for seed 7, with a checksum of any other options in the middle.
std::string random_name(const corpus::Source& source);

}  // namespace ptspec::golden
