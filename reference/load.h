#pragma once

#include <filesystem>

#include "reference/format/load_report.h"
#include "reference/io/progress.h"
#include "reference/repair/input.h"
#include "reference/torch/checkpoint.h"

// torch.load, less the running of code. Each throws Error.
namespace ptspec {

struct LoadOptions {
  Repair repair = Repair::No;
  LoadReport* report = nullptr;
  ReadWatcher on_read = {};  // For a load from a path.
  // A load reads storages only to see if those of a skip_data file are truly zeros. False takes
  // that on trust, which suits a caller that will not save the checkpoint again.
  bool read_storages = true;
};

// Storages are not read here, so a wrong CRC shows only when one is streamed or verified.
Checkpoint load(const std::filesystem::path& path, const LoadOptions& options = {});
Checkpoint load(const BlobPtr& file, const LoadOptions& options = {});

// Reads every storage, and throws at the first whose CRC is wrong.
void verify_storages(const Checkpoint& checkpoint);

// Only the container. The error says what the input is instead, and what to do about it.
Input open_input(const std::filesystem::path& path, Repair repair);
Input open_input(const BlobPtr& file, Repair repair);

// A file's bytes, read on demand. For a folder it throws what open_input() says of that.
BlobPtr open_checkpoint_file(const std::filesystem::path& path, const ReadWatcher& on_read = {});

}  // namespace ptspec
