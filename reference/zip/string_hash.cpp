#include "reference/zip/string_hash.h"

#include <bit>
#include <string>
#include <utility>

#include "reference/support/endian.h"

namespace ptspec {
namespace {

uint64_t fold_high_bits(uint64_t value) { return value ^ value >> 47U; }

// libstdc++: MurmurHash64A. It loads whole words in the machine's order, and the rest bytewise.
uint64_t murmur_hash(std::string_view text, bool big_endian) {
  constexpr uint64_t kMultiplier = 0xC6A4A7935BD1E995;
  uint64_t hash = 0xC70F6907 ^ text.size() * kMultiplier;
  for (; text.size() >= 8; text.remove_prefix(8)) {
    const uint64_t word = big_endian ? from_little_endian(std::string(text.rend() - 8, text.rend()))
                                     : from_little_endian(text.substr(0, 8));
    hash = (hash ^ fold_high_bits(word * kMultiplier) * kMultiplier) * kMultiplier;
  }
  if (!text.empty()) hash = (hash ^ from_little_endian(text)) * kMultiplier;
  return fold_high_bits(fold_high_bits(hash) * kMultiplier);
}

// MSVC: 64-bit FNV-1a.
uint64_t fnv_hash(std::string_view text) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
  return hash;
}

// libc++: a variant of CityHash64, with one formula for each range of lengths.
class CityHash {
 public:
  explicit CityHash(std::string_view text) : text_(text), size_(text.size()) {}

  uint64_t value() const {
    if (size_ == 0) return k2;
    if (size_ <= 3) return up_to_3();
    if (size_ <= 8) return up_to_8();
    if (size_ <= 16) return join(word(0), rotate(back(8) + size_, size_)) ^ back(8);
    if (size_ <= 32) return up_to_32();
    return size_ <= 64 ? up_to_64() : by_blocks();
  }

 private:
  struct Lanes {
    uint64_t low;
    uint64_t high;
  };

  static constexpr uint64_t k0 = 0xC3A5C85C97CB3127;
  static constexpr uint64_t k1 = 0xB492B66FBE98F273;
  static constexpr uint64_t k2 = 0x9AE16A3B2F90404F;
  static constexpr uint64_t k3 = 0xC949D7C7509E6557;

  static uint64_t rotate(uint64_t value, uint64_t bits) {
    return std::rotr(value, static_cast<int>(bits));
  }

  static uint64_t join(uint64_t first, uint64_t second) {
    constexpr uint64_t kMultiplier = 0x9DDFEA08EB382D69;
    const uint64_t inner = fold_high_bits((first ^ second) * kMultiplier);
    return fold_high_bits((second ^ inner) * kMultiplier) * kMultiplier;
  }

  uint64_t word(size_t at, size_t width = 8) const {
    return from_little_endian(text_.substr(at, width));
  }
  uint64_t back(size_t distance) const { return word(size_ - distance); }

  uint64_t up_to_3() const {
    const uint64_t front = word(0, 1) + (word(size_ / 2, 1) << 8U);
    return fold_high_bits(front * k2 ^ (size_ + back(1) * 4) * k3) * k2;
  }

  uint64_t up_to_8() const {
    // libc++ shifts in 32 bits, and keeps doing so for the sake of its ABI.
    return join(size_ + static_cast<uint32_t>(word(0, 4) << 3U), back(4));
  }

  uint64_t up_to_32() const {
    const uint64_t first = word(0) * k1;
    const uint64_t last = back(8) * k2;
    return join(rotate(first - word(8), 43) + rotate(last, 30) + back(16) * k0,
                first + rotate(word(8) ^ k3, 20) - last + size_);
  }

  Lanes half(size_t at, uint64_t start, uint64_t extra) const {
    const uint64_t middle = start + word(at + 8);
    const uint64_t end = middle + word(at + 16);
    return {end + extra,
            rotate(start + extra, 52) + rotate(start, 37) + rotate(middle, 7) + rotate(end, 31)};
  }

  uint64_t up_to_64() const {
    const Lanes head = half(0, word(0) + (size_ + back(16)) * k0, word(24));
    const Lanes tail = half(size_ - 32, word(16) + back(32), word(24) + back(8));
    const uint64_t both = fold_high_bits((head.low + tail.high) * k2 + (tail.low + head.high) * k0);
    return fold_high_bits(both * k0 + head.high) * k2;
  }

  Lanes absorb(size_t at, uint64_t low, uint64_t high) const {
    const uint64_t start = low + word(at);
    const uint64_t end = start + word(at + 8) + word(at + 16);
    return {end + word(at + 24),
            rotate(high + start + word(at + 24), 21) + rotate(end, 44) + start};
  }

  uint64_t by_blocks() const {
    uint64_t y = back(16) + back(56);
    uint64_t z = join(back(48) + size_, back(24));
    Lanes v = absorb(size_ - 64, size_, z);
    Lanes w = absorb(size_ - 32, y + k1, back(40));
    uint64_t x = back(40) * k1 + word(0);
    for (size_t at = 0; at + 64 < size_; at += 64) {
      x = rotate(x + y + v.low + word(at + 8), 37) * k1 ^ w.high;
      y = rotate(y + v.high + word(at + 48), 42) * k1 + v.low + word(at + 40);
      z = rotate(z + w.low, 33) * k1;
      v = absorb(at, v.high * k1, x + w.low);
      w = absorb(at + 32, z + w.high, y + word(at + 16));
      std::swap(x, z);
    }
    return join(join(v.low, w.low) + fold_high_bits(y) * k1 + z, join(v.high, w.high) + x);
  }

  std::string_view text_;
  uint64_t size_;
};

}  // namespace

uint64_t string_hash(Host host, std::string_view text) {
  if (host == Host::MacOS) return CityHash(text).value();
  return host == Host::Windows ? fnv_hash(text) : murmur_hash(text, host == Host::LinuxS390x);
}

}  // namespace ptspec
