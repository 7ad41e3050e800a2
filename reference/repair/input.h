#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "reference/support/blob.h"
#include "reference/support/error.h"
#include "reference/zip/archive.h"

// From whatever someone hands over to the container of a checkpoint.
namespace ptspec {

// Whether to read what torch.load refuses although all the data is there: a re-zip by Finder, a
// checkpoint inside a gzip, tar or ZIP file, an unzipped folder.
enum class Repair : bool { No, Yes };

struct Input {
  std::optional<Archive> archive;  // Present for the ZIP container.
  BlobPtr legacy;                  // Otherwise the file, which starts with the legacy magic number.
  std::vector<Finding> findings;   // What was repaired, and what departs from the rules harmlessly.
};

// Each throws an Error that says what the input is instead, and what to do about it.
Input open_input(const std::filesystem::path& path, Repair repair);
Input open_input(const BlobPtr& file, Repair repair);

// open_file(), except that for a folder it throws what open_input() says of that.
BlobPtr open_checkpoint_file(const std::filesystem::path& path);

}  // namespace ptspec
