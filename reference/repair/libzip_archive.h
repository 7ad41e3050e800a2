#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "reference/support/blob.h"

namespace ptspec {

// libzip, reading from a blob.
class LibzipArchive {
 public:
  struct Entry {
    std::string_view name;
    uint64_t size = 0;
    uint64_t stored_size = 0;
    uint32_t crc = 0;
    uint16_t method = 0;
    bool encrypted = false;
  };

  explicit LibzipArchive(BlobPtr file);

  uint64_t count() const;
  Entry entry(uint64_t index) const;

  // The entry's bytes, inflated when they are asked for. The blob keeps the archive open.
  // `data_offset` is for messages.
  BlobPtr inflate(uint64_t index, uint64_t data_offset) const;

 private:
  struct State;
  class Inflated;
  std::shared_ptr<State> state_;
};

}  // namespace ptspec
