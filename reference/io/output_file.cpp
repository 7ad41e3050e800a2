#include <fcntl.h>

#include <optional>
#include <string>

#include "reference/io/draft.h"
#include "reference/io/file.h"
#include "reference/io/posix.h"

namespace ptspec {
namespace {

// A pipe, a device or the caller's own standard output cannot be replaced, only written to.
bool is_written_in_place(const std::filesystem::path& path) {
  const std::string name = path.string();
  if (name == "/dev/stdout" || name == "/dev/stderr" || name.starts_with("/dev/fd/")) return true;
  std::error_code ignored;
  const auto status = std::filesystem::status(path, ignored);
  return std::filesystem::exists(status) && !std::filesystem::is_regular_file(status);
}

}  // namespace

struct OutputFile::State {
  std::optional<Draft> draft;
  std::optional<Descriptor> in_place;
  std::string pending;

  const Descriptor& file() const { return draft ? draft->file() : *in_place; }

  void flush() {
    file().write(pending);
    pending.clear();
  }
};

OutputFile::OutputFile(const std::filesystem::path& path) : state_(std::make_unique<State>()) {
  if (is_written_in_place(path)) {
    state_->in_place.emplace(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), path, "write");
  } else {
    state_->draft.emplace(path);
  }
}

OutputFile::~OutputFile() = default;

void OutputFile::write(std::string_view bytes) {
  const bool large = bytes.size() >= Blob::kChunk / 4;
  if (large || state_->pending.size() >= Blob::kChunk) state_->flush();
  if (large) {
    state_->file().write(bytes);
  } else {
    state_->pending += bytes;
  }
}

void OutputFile::skip(uint64_t count) {
  if (state_->in_place || count < Blob::kChunk) return Sink::skip(count);
  state_->flush();
  state_->file().write_hole(count);
}

void OutputFile::commit() {
  state_->flush();
  if (state_->draft) {
    state_->draft->publish();
  } else {
    state_->in_place->close();
  }
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace ptspec
