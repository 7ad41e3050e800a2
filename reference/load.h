#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "reference/checkpoint.h"
#include "reference/container/archive.h"
#include "reference/container/input.h"
#include "reference/support/error.h"

// torch.load, less the running of code. Each throws Error.
namespace ptspec {

// What a load saw besides the value. It is filled as the load goes, so also up to a fault.
struct LoadReport {
  std::optional<Archive> archive;  // Absent for a legacy file.
  // The object's pickle is in this blob from `pickle_start`: data.pkl, or the whole legacy file.
  BlobPtr pickle;
  uint64_t pickle_start = 0;
  std::optional<uint64_t> pickle_file_offset;  // Of pickle_start; absent when it is compressed.
  bool big_endian = false;
  std::vector<Finding> findings;  // Departures from the rules that cost no values.
};

struct LoadOptions {
  Repair repair = Repair::No;
  LoadReport* report = nullptr;
};

// Storages are not read here, so a wrong CRC shows only when one is streamed or verified.
Checkpoint load(const std::filesystem::path& path, const LoadOptions& options = {});
Checkpoint load(const BlobPtr& file, const LoadOptions& options = {});

// Reads every storage, and throws at the first whose CRC is wrong.
void verify_storages(const Checkpoint& checkpoint);

}  // namespace ptspec
