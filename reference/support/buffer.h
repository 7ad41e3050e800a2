#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace ptspec {

// Gathers opcodes or header fields. Appending to a std::string costs a call for each of them.
class Buffer {
 public:
  std::string_view bytes() const { return {space_.data(), size_}; }
  size_t size() const { return size_; }
  void clear() { size_ = 0; }

  void append(std::string_view more) {
    more.copy(room_for(more.size()), more.size());
    size_ += more.size();
  }

  // The low `width` bytes of `value`, least significant first. Storing all eight is one move.
  void append_little_endian(uint64_t value, size_t width) {
    std::array<char, 8> digits{};
#pragma GCC unroll 8
    for (size_t i = 0; i < digits.size(); ++i) digits[i] = static_cast<char>(value >> (8 * i));
    std::memcpy(room_for(digits.size()), digits.data(), digits.size());
    size_ += width;
  }

 private:
  char* room_for(size_t count) {
    if (count > space_.size() - size_) space_.resize(std::max(2 * space_.size(), size_ + count));
    return space_.data() + size_;
  }

  std::string space_;
  size_t size_ = 0;
};

}  // namespace ptspec
