#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "reference/support/blob.h"
#include "reference/support/sink.h"

namespace ptspec {

// A file's bytes, read on demand. A pipe is first copied to an unnamed temporary file.
BlobPtr open_file(const std::filesystem::path& path);

struct FileRead {
  const std::filesystem::path& path;
  uint64_t offset;
  uint64_t length;
  uint64_t file_size;
};

// For a progress display: `watcher` hears of each read of an opened file, from any thread of the
// process, until it is replaced. Null means nobody.
void watch_file_reads(void (*watcher)(const FileRead&));

// A file that appears whole at commit(), or not at all.
class OutputFile final : public Sink {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  ~OutputFile() override;
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes) override;
  void skip(uint64_t count) override;
  void commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace ptspec
