#include <algorithm>
#include <charconv>
#include <optional>

#include "reference/repair/members.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"

namespace ptspec {
namespace {

constexpr size_t kTarBlock = 512;

std::string tar_text(std::string_view header, size_t offset, size_t width) {
  const std::string_view text = header.substr(offset, width);
  return std::string(text.substr(0, text.find('\0')));
}

// Octal text, or for 8 GiB and more a big-endian number behind a set top bit.
std::optional<uint64_t> tar_number(std::string_view text) {
  uint64_t value = 0;
  if (text.front() == '\x80') {
    for (const char byte : text.substr(1)) value = value << 8U | static_cast<unsigned char>(byte);
    return value;
  }
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value, 8);
  return result.ec == std::errc() ? std::optional(value) : std::nullopt;
}

}  // namespace

// The oldest tar files have no magic number, but all have a checksum.
bool is_tar(std::string_view head) {
  constexpr size_t kChecksumAt = 148;
  constexpr size_t kChecksumSize = 8;
  if (head.size() < kTarBlock) return false;
  uint64_t sum = 0;
  for (size_t i = 0; i < kTarBlock; ++i) {
    const bool in_checksum = i >= kChecksumAt && i < kChecksumAt + kChecksumSize;
    sum += static_cast<unsigned char>(in_checksum ? ' ' : head[i]);
  }
  return tar_number(head.substr(kChecksumAt, kChecksumSize)) == sum;
}

// Long names stay cut as the plain header has them: a member is chosen by its contents.
Members tar_members(const BlobPtr& file) {
  Members members;
  for (uint64_t at = 0; at + kTarBlock <= file->size();) {
    const std::string header = file->read(at, kTarBlock);
    if (!is_tar(header)) break;
    const std::string name = tar_text(header, 0, 100);
    const uint64_t size = tar_number(std::string_view(header).substr(124, 12)).value_or(0);
    const uint64_t start = at + kTarBlock;
    if (size > file->size() - start) {
      throw Error::truncated("it is a tar archive that ends in member " + repr(name), file->size());
    }
    const char type = header[156];
    if (type == '0' || type == '\0') {
      members.push_back({.name = name, .data = slice_blob(file, start, size)});
      check_record_count(members.size());
    }
    at = start + (size + kTarBlock - 1) / kTarBlock * kTarBlock;
  }
  return members;
}

}  // namespace ptspec
