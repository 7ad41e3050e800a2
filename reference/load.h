#pragma once

#include <filesystem>

#include "reference/format/load_report.h"
#include "reference/repair/input.h"
#include "reference/torch/checkpoint.h"

// torch.load, less the running of code. Each throws Error.
namespace ptspec {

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
