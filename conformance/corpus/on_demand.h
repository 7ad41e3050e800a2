#pragma once

#include <filesystem>

#include "conformance/corpus/make_case.h"

namespace ptspec::corpus {

// Writes the file of an on-demand case to `path`, and gives the case with that file and its whole
// answer. Throws Error::io.
MadeCase make_on_demand(const Case& item, const std::filesystem::path& path);

}  // namespace ptspec::corpus
