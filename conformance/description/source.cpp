#include "conformance/description/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <bitset>
#include <locale>
#include <utility>

#include "reference/support/endian.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"

namespace ptspec::description {
namespace {

class HexBlob final : public Blob {
 public:
  explicit HexBlob(BlobPtr digits) : digits_(std::move(digits)) {}

  uint64_t size() const override { return digits_->size() / 2; }

  void read(uint64_t offset, std::span<char> out) const override {
    const auto bytes = from_hex(digits_->read(2 * offset, 2 * out.size()));
    if (!bytes) throw Error::io("the description changed while it was being read");
    std::ranges::copy(*bytes, out.begin());
  }

 private:
  BlobPtr digits_;
};

BlobPtr transcode_utf16(const Blob& file, bool big_endian) {
  if (file.size() > 2048 * limits::kMiB) {
    throw Error::limit("a description this long must be UTF-8, not UTF-16");
  }
  std::string bytes = file.read_all();
  std::u16string units(bytes.size() / 2, 0);
  for (size_t i = 0; i < units.size(); ++i) {
    if (big_endian) std::swap(bytes[2 * i], bytes[2 * i + 1]);
    units[i] = static_cast<char16_t>(from_little_endian({&bytes[2 * i], 2}));
  }
  std::u8string text(3 * units.size(), 0);
  std::mbstate_t state{};
  const char16_t* read = nullptr;
  char8_t* written = nullptr;
  std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic())
      .out(state, units.data(), units.data() + units.size(), read, text.data(),
           text.data() + text.size(), written);
  const auto converted = static_cast<uint64_t>(2 * (read - units.data()));
  if (converted != bytes.size()) {
    throw Error::invalid("", "the description starts as UTF-16, but these bytes are not UTF-16",
                         {converted});
  }
  return memory_blob({text.data(), written});
}

std::string first_bytes(const Blob& blob, uint64_t count) {
  return blob.read(0, std::min(count, blob.size()));
}

// JSON starts with an ASCII character, so a zero byte gives UTF-16 away when no mark does.
BlobPtr as_utf8(BlobPtr file) {
  const std::string head = first_bytes(*file, 2);
  if (head.size() == 2) {
    const bool big_endian = head == "\xFE\xFF" || head[0] == '\0';
    if (big_endian || head == "\xFF\xFE" || head[1] == '\0') {
      file = transcode_utf16(*file, big_endian);
    }
  }
  if (first_bytes(*file, 3) != "\xEF\xBB\xBF") return file;
  return slice_blob(file, 3, file->size() - 3);
}

}  // namespace

Source::Source(const BlobPtr& file) : text_(as_utf8(file)), size_(text_->size()) {}

void Source::move_window(uint64_t offset) {
  constexpr uint64_t kWindow = uint64_t{64} * 1024;
  window_start_ = offset;
  window_ = text_->read(offset, std::min(kWindow, size_ - offset));
}

uint64_t Source::skip(uint64_t offset, std::string_view characters) {
  std::bitset<256> wanted;
  for (const char c : characters) wanted[static_cast<unsigned char>(c)] = true;
  while (offset < size_ && wanted[static_cast<unsigned char>(at(offset))]) ++offset;
  return offset;
}

BlobPtr Source::decode_hex(uint64_t offset, uint64_t length) const {
  return std::make_shared<HexBlob>(slice_blob(text_, offset, length));
}

std::string Source::line_and_column(uint64_t offset) {
  uint64_t line = 1;
  uint64_t column = 1;
  for (uint64_t i = 0; i < std::min(offset, size_); ++i) {
    const auto byte = static_cast<unsigned char>(at(i));
    if (byte == '\n') {
      ++line;
      column = 1;
    } else if ((byte & 0xC0U) != 0x80) {
      ++column;
    }
  }
  return fmt::format("line {}, column {}", line, column);
}

}  // namespace ptspec::description
