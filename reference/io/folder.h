#pragma once

#include <filesystem>
#include <vector>

#include "reference/zip/archive.h"

// A checkpoint that was unzipped.
namespace ptspec {

// The folder that has the records: the one given, or the top folder that unzipping made in it.
std::filesystem::path find_unzipped(const std::filesystem::path& folder);

// Its files, by name. Each name starts with that of the folder, as in the archive.
std::vector<Record> folder_members(const std::filesystem::path& folder);

}  // namespace ptspec
