#include "reference/io/file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <string>
#include <utility>

#include "reference/io/posix.h"
#include "reference/io/spool.h"

namespace ptspec {
namespace {

class FileBlob final : public Blob {
 public:
  FileBlob(std::unique_ptr<Descriptor> file, uint64_t size, ReadWatcher on_read)
      : file_(std::move(file)), size_(size), on_read_(std::move(on_read)) {}

  uint64_t size() const override { return size_; }

  // Small reads share windows, or 100,000 tiny records would cost 300,000 system calls.
  void read(uint64_t offset, std::span<char> out) const override {
    if (out.size() > kWindow / 4 || offset + out.size() > size_) return fetch(offset, out);
    const std::scoped_lock lock(mutex_);
    if (!windows_[recent_].holds(offset, out.size())) recent_ = 1 - recent_;
    Window& window = windows_[recent_];
    if (!window.holds(offset, out.size())) {
      std::string fresh = std::exchange(window.bytes, {});
      fresh.resize(std::min<uint64_t>(kWindow, size_ - offset));
      fetch(offset, fresh);
      window = {offset, std::move(fresh)};
    }
    window.bytes.copy(out.data(), out.size(), offset - window.start);
  }

 private:
  struct Window {
    uint64_t start;
    std::string bytes;

    bool holds(uint64_t offset, size_t length) const {
      return offset >= start && offset + length <= start + bytes.size();
    }
  };

  void fetch(uint64_t offset, std::span<char> out) const {
    file_->read_at(offset, out);
    if (on_read_) on_read_({file_->path(), offset, out.size(), size_});
  }

  static constexpr size_t kWindow = size_t{16} * 1024;

  std::unique_ptr<Descriptor> file_;
  uint64_t size_;
  ReadWatcher on_read_;
  mutable std::mutex mutex_;
  // Two, because the scanner goes back and forth between the directory and the local headers.
  mutable std::array<Window, 2> windows_{};
  mutable size_t recent_ = 0;
};

BlobPtr drain_pipe(const Descriptor& pipe) {
  const std::shared_ptr<Scratch> spool = make_spool();
  std::string chunk(Blob::kChunk, '\0');
  while (const size_t count = pipe.read_some(chunk)) spool->write({chunk.data(), count});
  return spool;
}

}  // namespace

BlobPtr open_file(const std::filesystem::path& path, ReadWatcher on_read) {
  auto file =
      std::make_unique<Descriptor>(::open(path.c_str(), O_RDONLY | O_CLOEXEC), path, "open");
  struct stat status{};
  if (::fstat(file->number(), &status) != 0) throw system_error(path, "open");
  if (S_ISREG(status.st_mode)) {
    return std::make_shared<FileBlob>(std::move(file), status.st_size, std::move(on_read));
  }
  if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) {  // /dev/zero would never end.
    throw io_error_at(path, "cannot read: it is a terminal or a device, not a file or a pipe");
  }
  return drain_pipe(*file);
}

}  // namespace ptspec
