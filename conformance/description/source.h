#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "reference/support/blob.h"

namespace ptspec::description {

// The text of a description, as UTF-8 with no byte order mark. It is read through a window, since
// with the data it is twice as long as the checkpoint.
class Source {
 public:
  explicit Source(const BlobPtr& file);

  uint64_t size() const { return size_; }

  // `offset` must be less than size().
  char at(uint64_t offset) {
    if (offset - window_start_ >= window_.size()) move_window(offset);
    return window_[offset - window_start_];
  }

  // The first offset from `offset` on whose character is not among `characters`.
  uint64_t skip(uint64_t offset, std::string_view characters);

  std::string read(uint64_t offset, uint64_t length) const { return text_->read(offset, length); }

  // The bytes that the hex digits in this range spell, decoded on demand.
  BlobPtr decode_hex(uint64_t offset, uint64_t length) const;

  std::string line_and_column(uint64_t offset);

 private:
  void move_window(uint64_t offset);

  BlobPtr text_;
  uint64_t size_;
  std::string window_;
  uint64_t window_start_ = 0;
};

}  // namespace ptspec::description
