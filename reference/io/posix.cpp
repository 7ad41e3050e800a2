#include "reference/io/posix.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace ptspec {
namespace {

template <typename Call>
ssize_t uninterrupted(const Call& call) {
  ssize_t result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

}  // namespace

Error io_error_at(const std::filesystem::path& path, std::string message) {
  Error error = Error::io(std::move(message));
  error.set_file(path.string());
  return error;
}

Error system_error(const std::filesystem::path& path, std::string_view action) {
  const std::string reason = std::generic_category().message(errno);
  return io_error_at(path, "cannot " + std::string(action) + ": " + reason);
}

Descriptor::Descriptor(int number, std::filesystem::path path, std::string_view action)
    : number_(number), path_(std::move(path)) {
  if (number_ < 0) throw system_error(path_, action);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

size_t Descriptor::read_some(std::span<char> out) const {
  const ssize_t count = uninterrupted([&] { return ::read(number_, out.data(), out.size()); });
  if (count < 0) throw system_error(path_, "read");
  return static_cast<size_t>(count);
}

void Descriptor::read_at(uint64_t offset, std::span<char> out) const {
  while (!out.empty()) {
    const ssize_t count = uninterrupted(
        [&] { return ::pread(number_, out.data(), out.size(), static_cast<off_t>(offset)); });
    if (count < 0) throw system_error(path_, "read");
    if (count == 0) throw io_error_at(path_, "the file shrank while it was being read");
    offset += static_cast<uint64_t>(count);
    out = out.subspan(static_cast<size_t>(count));
  }
}

void Descriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        uninterrupted([&] { return ::write(number_, bytes.data(), bytes.size()); });
    if (count < 0) throw system_error(path_, "write");
    bytes.remove_prefix(static_cast<size_t>(count));
  }
}

void Descriptor::write_hole(uint64_t count) const {
  const off_t end = ::lseek(number_, static_cast<off_t>(count), SEEK_CUR);
  if (end < 0 || ::ftruncate(number_, end) != 0) throw system_error(path_, "write");
}

void Descriptor::close() {
  if (::close(std::exchange(number_, -1)) != 0) throw system_error(path_, "write");
}

}  // namespace ptspec
