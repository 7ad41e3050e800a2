#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "reference/repair/repair_log.h"
#include "reference/support/scratch.h"
#include "reference/zip/archive.h"

// The things that hold files, each read as a list of records that have their full names.
namespace ptspec {

using Members = std::vector<Record>;

// Folders are members too, with a name that ends in a slash.
Members zip_members(const BlobPtr& file, const std::shared_ptr<Scratch>& scratch, RepairLog& log);

// For a ZIP file that has lost its central directory: walks the local headers, and throws unless
// every record is there.
Members salvage_zip_members(const BlobPtr& file, RepairLog& log);

bool is_tar(std::string_view head);
Members tar_members(const BlobPtr& file);

// The first `count` bytes inside a gzip file, or all if there are fewer.
std::string gunzip_head(const Blob& file, size_t count);
// All of them, in `scratch`, which must be empty.
BlobPtr gunzip(const Blob& file, const std::shared_ptr<Scratch>& scratch);

}  // namespace ptspec
