#include "reference/zip/directory.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/zip/headers.h"

namespace ptspec::zip {
namespace {

// The zip64 end record, its locator and the end record follow the directory, on one disk, and
// agree.
bool has_plain_end(const Blob& file, const Directory& directory) {
  const uint64_t at = directory.offset + directory.size;
  if (directory.end - at != kZip64EndSize + kZip64LocatorSize + kEndSize) return false;
  const std::string end64 = file.read(at, kZip64EndSize);
  const std::string locator = file.read(at + kZip64EndSize, kZip64LocatorSize);
  const std::string end = file.read(directory.end - kEndSize, kEndSize);
  const uint64_t short_count = std::min(directory.count, kMax16);
  return end64.starts_with(kZip64End) && field(end64, 4, 8) == kZip64EndSize - 12 &&
         field(end64, 16, 8) == 0 && field(end64, 24, 8) == directory.count &&
         locator.starts_with(kZip64Locator) && field(locator, 4, 4) == 0 &&
         field(locator, 8, 8) == at && field(locator, 16, 4) == 1 && field(end, 4, 4) == 0 &&
         field(end, 8, 2) == short_count && field(end, 10, 2) == short_count &&
         field(end, 12, 4) == directory.size && field(end, 16, 4) == directory.offset;
}

// Stored, with one size, a name in UTF-8, and no extra field, comment or other disk.
bool is_plain_entry(std::string_view entry, std::string_view name) {
  const auto is_control = [](unsigned char c) { return c < ' '; };
  return (field(entry, 8, 2) | kHasDescriptor) == (kUtf8Names | kHasDescriptor) &&
         field(entry, 10, 2) == 0 && field(entry, 20, 4) == field(entry, 24, 4) &&
         field(entry, 30, 6) == 0 && is_utf8(name) && std::ranges::none_of(name, is_control);
}

// Tensor data can hold what looks like an end record, so one counts only if it leads somewhere.
std::optional<Directory> read_end_records(const Blob& file, uint64_t at) {
  if (file.size() - at < kEndSize) return std::nullopt;
  const std::string end = file.read(at, kEndSize);
  Directory directory{.end = at + kEndSize + field(end, 20, 2),
                      .offset = field(end, 16, 4),
                      .size = field(end, 12, 4),
                      .count = field(end, 10, 2)};
  if (directory.end > file.size()) return std::nullopt;

  constexpr size_t kZip64Size = kZip64EndSize + kZip64LocatorSize;
  if (at >= kZip64Size && has_at(file, at - kZip64LocatorSize, kZip64Locator)) {
    const uint64_t stated = field(file.read(at - kZip64LocatorSize, kZip64LocatorSize), 8, 8);
    at = has_at(file, at - kZip64Size, kZip64End) ? at - kZip64Size
                                                  : std::min(stated, at - kZip64Size);
    const std::string end64 = file.read(at, kZip64EndSize);
    if (!end64.starts_with(kZip64End)) return std::nullopt;
    directory.count = field(end64, 32, 8);
    directory.size = field(end64, 40, 8);
    directory.offset = field(end64, 48, 8);
  }
  if (directory.size > at || directory.offset > at - directory.size) return std::nullopt;
  if (at == 0) return directory;

  // The directory lies later than it says if something was put in front of the archive.
  const uint64_t shift = at - directory.size - directory.offset;
  if (has_at(file, shift, kLocalHeader) && has_at(file, at - directory.size, kCentralEntry)) {
    directory.start = shift;
    // In a file that was cut, this would be an archive that a tensor holds.
    const bool nested = shift > 0 && directory.end < file.size() && has_at(file, 0, kLocalHeader);
    return nested ? std::nullopt : std::optional(directory);
  }
  if (directory.count == 0 || !has_at(file, directory.offset, kCentralEntry)) return std::nullopt;
  return directory;
}

class ExtentScanner {
 public:
  ExtentScanner(const Blob& archive, const Directory& directory)
      : archive_(archive), directory_(directory), at_(directory.offset) {}

  Extent next() {
    entry_offset_ = at_;
    take(kCentralEntrySize, entry_);
    if (!entry_.starts_with(kCentralEntry)) refuse("zip.directory", "has no signature");
    const size_t name_size = field(entry_, 28, 2);
    const size_t extra_size = field(entry_, 30, 2);
    take(name_size + extra_size + field(entry_, 32, 2), rest_);
    name_ = std::string_view(rest_).substr(0, name_size);
    zip64_ = find_zip64_extra(std::string_view(rest_).substr(name_size, extra_size)).value_or("");

    Extent extent{.crc = static_cast<uint32_t>(field(entry_, 16, 4)),
                  .plain = is_plain_entry(entry_, name_),
                  .name = std::string(name_)};
    widen(24);  // The inflated size comes first in the zip64 field.
    extent.stored_size = widen(20);
    extent.header_offset = widen(42);
    locate_data(extent);
    return extent;
  }

  bool finished() const { return at_ == directory_.offset + directory_.size; }
  const std::optional<Finding>& renamed() const { return renamed_; }

 private:
  [[noreturn]] void refuse(const char* rule, std::string_view fault) const {
    throw Error::invalid(rule,
                         fmt::format("an entry of the central directory {}: the archive is "
                                     "damaged, so fetch or save it again",
                                     fault),
                         {.offset = entry_offset_});
  }

  void take(size_t count, std::string& bytes) {
    if (count > directory_.offset + directory_.size - at_) {
      refuse("zip.directory", "runs past the directory's end");
    }
    bytes.resize(count);
    archive_.read(at_, bytes);
    at_ += count;
  }

  uint64_t widen(size_t offset) {
    const uint64_t narrow = field(entry_, offset, 4);
    if (narrow != kMax32) return narrow;
    if (zip64_.size() < 8) refuse("zip.zip64", "for " + repr(name_) + " lacks its zip64 values");
    const uint64_t wide = field(zip64_, 0, 8);
    zip64_.remove_prefix(8);
    return wide;
  }

  // Only the local header knows the length of its padding.
  void locate_data(Extent& extent) {
    const uint64_t end = directory_.offset;
    const bool inside = extent.header_offset < end;
    if (inside) {  // The directory follows, so there is room for a header with this name.
      local_.resize(kLocalHeaderSize + name_.size());
      archive_.read(extent.header_offset, local_);
    }
    if (!inside || !local_.starts_with(kLocalHeader)) {
      refuse("zip.data-offset", fmt::format("puts {} at offset {}, where there is no local header",
                                            repr(name_), extent.header_offset));
    }
    const size_t name_size = field(local_, 26, 2);
    extent.data_offset = extent.header_offset + kLocalHeaderSize + name_size + field(local_, 28, 2);
    if (extent.data_offset > end || extent.stored_size > end - extent.data_offset) {
      refuse("zip.data-offset",
             fmt::format("gives {} a size of {} from offset {}, which runs past the last record",
                         repr(name_), extent.stored_size, extent.data_offset));
    }
    if (!renamed_ && (name_size != name_.size() || !local_.ends_with(name_))) {
      renamed_ = {"zip.headers",
                  "the local header of " + repr(name_) +
                      " has another name than the central directory; `ptspec rewrite` mends that",
                  {.offset = extent.header_offset}};
    }
  }

  const Blob& archive_;
  const Directory& directory_;
  uint64_t at_;
  uint64_t entry_offset_ = 0;
  std::string entry_, rest_, local_;
  std::string_view name_, zip64_;
  std::optional<Finding> renamed_;
};

}  // namespace

bool has_at(const Blob& file, uint64_t offset, std::string_view bytes) {
  return offset <= file.size() && bytes.size() <= file.size() - offset &&
         file.read(offset, bytes.size()) == bytes;
}

std::optional<std::string_view> find_zip64_extra(std::string_view extras) {
  while (extras.size() >= 4) {
    const std::string_view contents = extras.substr(4, field(extras, 2, 2));
    if (field(extras, 0, 2) == kZip64ExtraId) return contents;
    extras.remove_prefix(4 + contents.size());
  }
  return std::nullopt;
}

std::optional<Directory> find_directory(const Blob& file) {
  // The end record is nearly always last. Behind more padding than this, local headers take over.
  for (const uint64_t reach : {uint64_t{kEndSize}, 4 * limits::kMiB}) {
    const uint64_t from = file.size() - std::min(file.size(), reach);
    const std::string tail = file.read(from, file.size() - from);
    for (size_t at = tail.size(); at > 0 && (at = tail.rfind(kEnd, at - 1)) != std::string::npos;) {
      auto directory = read_end_records(file, from + at);
      if (!directory) continue;
      directory->plain = directory->start == 0 && has_plain_end(file, *directory);
      return directory;
    }
  }
  return std::nullopt;
}

std::vector<Extent> scan_extents(const Blob& archive, const Directory& directory, RepairLog& log) {
  const auto miscounted = [&](std::string_view fewer_or_more) {
    return Error::invalid(
        "zip.directory",
        fmt::format("the end record counts {} records, but the central directory holds {}: the "
                    "archive is damaged, so fetch or save it again",
                    directory.count, fewer_or_more),
        {.offset = directory.offset});
  };
  if (directory.count > directory.size / kCentralEntrySize) throw miscounted("fewer");
  check_record_count(directory.count);

  ExtentScanner scanner(archive, directory);
  std::vector<Extent> extents;
  extents.reserve(directory.count);
  while (extents.size() < directory.count) {
    if (scanner.finished()) throw miscounted("fewer");
    extents.push_back(scanner.next());
  }
  if (!scanner.finished()) throw miscounted("more");
  if (scanner.renamed()) log.note(*scanner.renamed());
  return extents;
}

}  // namespace ptspec::zip
