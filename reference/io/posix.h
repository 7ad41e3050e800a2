#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "reference/support/error.h"

namespace ptspec {

Error io_error_at(const std::filesystem::path& path, std::string message);

// "PATH: cannot ACTION: REASON", with the reason from errno.
Error system_error(const std::filesystem::path& path, std::string_view action);

// An open file. Each call finishes its job or throws an Error that names the file.
class Descriptor {
 public:
  // Takes the result of open(); a failed one throws.
  Descriptor(int number, std::filesystem::path path, std::string_view action);
  ~Descriptor();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int number() const { return number_; }
  const std::filesystem::path& path() const { return path_; }
  size_t read_some(std::span<char> out) const;  // 0 at the end.
  void read_at(uint64_t offset, std::span<char> out) const;
  void write(std::string_view bytes) const;
  void write_hole(uint64_t count) const;
  void close();  // Some file systems report a full disk only here.

 private:
  int number_;
  std::filesystem::path path_;
};

}  // namespace ptspec
