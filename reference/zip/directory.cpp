#include "reference/zip/directory.h"

#include <fmt/format.h>

#include <algorithm>

#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/zip/headers.h"

namespace ptspec::zip {
namespace {

constexpr size_t kZip64Records = kZip64EndSize + kZip64LocatorSize;

Directory read_end_record(const Blob& file, uint64_t at) {
  const std::string end = file.read(at, kEndSize);
  return {.end = std::min(file.size(), at + kEndSize + field(end, 20, 2)),
          .offset = field(end, 16, 4),
          .size = field(end, 12, 4),
          .count = field(end, 10, 2)};
}

// Its numbers replace those of the end record. False if there is none at `at`.
bool read_zip64_end_record(const Blob& file, uint64_t at, Directory& directory) {
  if (!has_at(file, at, kZip64End) || file.size() - at < kZip64EndSize) return false;
  const std::string end = file.read(at, kZip64EndSize);
  directory.count = field(end, 32, 8);
  directory.size = field(end, 40, 8);
  directory.offset = field(end, 48, 8);
  return true;
}

bool has_locator_before(const Blob& file, uint64_t at) {
  return at >= kZip64Records && has_at(file, at - kZip64LocatorSize, kZip64Locator);
}

// The directory where the end record at `at` says that it is.
std::optional<Directory> stated_directory(const Blob& file, uint64_t at) {
  Directory directory = read_end_record(file, at);
  if (has_locator_before(file, at)) {
    const std::string locator = file.read(at - kZip64LocatorSize, kZip64LocatorSize);
    read_zip64_end_record(file, field(locator, 8, 8), directory);
  }
  const bool empty_archive = at == 0 && directory.size == 0 && directory.offset == 0;
  const bool found = directory.count > 0 && has_at(file, directory.offset, kCentralEntry) &&
                     directory.size <= file.size() - directory.offset;
  return found || empty_archive ? std::optional(directory) : std::nullopt;
}

// The directory lies later than that if something was put in front of the archive.
std::optional<Directory> displaced_directory(const Blob& file, uint64_t at) {
  Directory directory = read_end_record(file, at);
  if (has_locator_before(file, at) && read_zip64_end_record(file, at - kZip64Records, directory)) {
    at -= kZip64Records;
  }
  if (directory.size > at || directory.offset >= at - directory.size) return std::nullopt;
  directory.start = at - directory.size - directory.offset;
  const bool found = has_at(file, directory.start, kLocalHeader) &&
                     has_at(file, at - directory.size, kCentralEntry);
  return found ? std::optional(directory) : std::nullopt;
}

// Tensor data can hold what looks like an end record, so one counts only if it leads somewhere.
std::optional<Directory> follow_end_record(const Blob& file, uint64_t at) {
  const auto stated = stated_directory(file, at);
  const auto displaced = displaced_directory(file, at);
  if (!displaced) return stated;
  // In a truncated file, this would be an archive that a tensor holds.
  const bool nested = !stated && displaced->end < file.size() && has_at(file, 0, kLocalHeader);
  return nested ? std::nullopt : displaced;
}

class DirectoryReader {
 public:
  DirectoryReader(const Blob& archive, const Directory& directory)
      : archive_(archive),
        at_(directory.offset),
        end_(std::min(archive.size(), directory.offset + directory.size)) {}

  bool finished() const { return at_ >= end_; }

  CentralEntry next() {
    entry_offset_ = at_;
    take(kCentralEntrySize, fixed_);
    if (!fixed_.starts_with(kCentralEntry)) refuse("zip.directory", "has no signature");
    const size_t name_size = field(fixed_, 28, 2);
    const size_t extra_size = field(fixed_, 30, 2);
    take(name_size + extra_size + field(fixed_, 32, 2), rest_);
    zip64_ = find_zip64_extra(std::string_view(rest_).substr(name_size, extra_size)).value_or("");

    // The three wide fields are taken in the order that they have in the zip64 field.
    return {.name = rest_.substr(0, name_size),
            .flags = static_cast<uint16_t>(field(fixed_, 8, 2)),
            .method = static_cast<uint16_t>(field(fixed_, 10, 2)),
            .crc = static_cast<uint32_t>(field(fixed_, 16, 4)),
            .size = wide_field(24),
            .stored_size = wide_field(20),
            .disk = static_cast<uint16_t>(field(fixed_, 34, 2)),
            .external_attributes = static_cast<uint32_t>(field(fixed_, 38, 4)),
            .header_offset = wide_field(42),
            .entry_offset = entry_offset_};
  }

 private:
  void take(size_t count, std::string& bytes) {
    if (count > end_ - at_) refuse("zip.directory", "runs past the directory's end");
    bytes.resize(count);
    archive_.read(at_, bytes);
    at_ += count;
  }

  uint64_t wide_field(size_t offset) {
    const uint64_t narrow = field(fixed_, offset, 4);
    if (narrow != kMax32) return narrow;
    if (zip64_.size() < 8) {
      const std::string name = rest_.substr(0, field(fixed_, 28, 2));
      refuse("zip.zip64", "for " + repr(name) + " lacks its zip64 values");
    }
    const uint64_t wide = field(zip64_, 0, 8);
    zip64_.remove_prefix(8);
    return wide;
  }

  [[noreturn]] void refuse(const char* rule, const std::string& fault) const {
    throw Error::damaged(rule, "an entry of the central directory " + fault, {entry_offset_});
  }

  const Blob& archive_;
  uint64_t at_;
  uint64_t end_;
  uint64_t entry_offset_ = 0;
  std::string fixed_, rest_;
  std::string_view zip64_;
};

}  // namespace

std::optional<Directory> find_directory(const Blob& file) {
  // The end record is nearly always last, so that is tried first.
  for (const uint64_t reach : {uint64_t{kEndSize}, 4 * limits::kMiB}) {
    const uint64_t from = file.size() - std::min(file.size(), reach);
    const std::string tail = file.read(from, file.size() - from);
    for (size_t at = tail.size(); at > 0 && (at = tail.rfind(kEnd, at - 1)) != std::string::npos;) {
      if (tail.size() - at < kEndSize) continue;
      if (const auto directory = follow_end_record(file, from + at)) return directory;
    }
  }
  return std::nullopt;
}

std::vector<CentralEntry> read_directory(const Blob& archive, const Directory& directory) {
  const auto miscounted = [&](std::string_view fewer_or_more) {
    return Error::damaged(
        "zip.directory",
        fmt::format("the end record counts {} records, but the central directory holds {}",
                    directory.count, fewer_or_more),
        {directory.offset});
  };
  if (directory.count > directory.size / kCentralEntrySize) throw miscounted("fewer");
  check_record_count(directory.count);

  DirectoryReader reader(archive, directory);
  std::vector<CentralEntry> entries;
  entries.reserve(directory.count);
  while (entries.size() < directory.count) {
    if (reader.finished()) throw miscounted("fewer");
    entries.push_back(reader.next());
  }
  if (!reader.finished()) throw miscounted("more");
  return entries;
}

std::optional<std::string_view> find_zip64_extra(std::string_view extras) {
  while (extras.size() >= 4) {
    const std::string_view contents = extras.substr(4, field(extras, 2, 2));
    if (field(extras, 0, 2) == kZip64ExtraId) return contents;
    extras.remove_prefix(4 + contents.size());
  }
  return std::nullopt;
}

}  // namespace ptspec::zip
