#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

namespace ptspec {

struct FileRead {
  const std::filesystem::path& path;
  uint64_t offset;
  uint64_t length;
  uint64_t file_size;
};

// For a progress display. It hears of each read of one file, on the thread that reads.
using ReadWatcher = std::function<void(const FileRead&)>;

}  // namespace ptspec
