#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "reference/io/progress.h"
#include "reference/support/blob.h"
#include "reference/support/sink.h"

namespace ptspec {

// A file's bytes, read on demand. A pipe is first copied to an unnamed temporary file.
BlobPtr open_file(const std::filesystem::path& path, ReadWatcher on_read = {});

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
