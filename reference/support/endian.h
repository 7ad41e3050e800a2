#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace ptspec {

// The low `width` bytes of `value`, least significant first.
inline std::string little_endian(uint64_t value, size_t width) {
  std::string bytes(width, '\0');
  for (size_t i = 0; i < width; ++i) bytes[i] = static_cast<char>(value >> (8 * i));
  return bytes;
}

// The unsigned value of up to eight bytes.
inline uint64_t from_little_endian(std::string_view bytes) {
  uint64_t value = 0;
#pragma GCC unroll 8  // A width that is known at compile time then makes one load.
  for (size_t i = bytes.size(); i-- > 0;)
    value = value << 8U | static_cast<unsigned char>(bytes[i]);
  return value;
}

// The same eight bytes in the other order.
inline int64_t byte_swapped(uint64_t value) {
  uint64_t swapped = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < 8; ++i) swapped = swapped << 8U | (value >> (8 * i) & 0xFFU);
  return static_cast<int64_t>(swapped);
}

}  // namespace ptspec
