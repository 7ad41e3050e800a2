#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "reference/repair/repair_log.h"
#include "reference/support/blob.h"
#include "reference/zip/archive.h"

// The things that hold files, each read as a list of records that have their full names.
namespace ptspec {

using Members = std::vector<Record>;

// In file order. Folders are members too, with a name that ends in a slash.
Members zip_members(const BlobPtr& file, RepairLog& log);

// For a ZIP file that has lost its central directory: walks the local headers, and throws unless
// every record is there.
Members salvage_zip_members(const BlobPtr& file, RepairLog& log);

bool is_tar(std::string_view head);
Members tar_members(const BlobPtr& file);

Members folder_members(const std::filesystem::path& folder);

// The first `count` bytes inside a gzip file, or all if there are fewer.
std::string gunzip_head(const Blob& file, size_t count);
BlobPtr gunzip(const Blob& file, const RepairLog& log);

}  // namespace ptspec
