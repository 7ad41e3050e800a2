#include <algorithm>
#include <utility>

#include "reference/repair/members.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/zip/crc.h"
#include "reference/zip/directory.h"
#include "reference/zip/headers.h"

namespace ptspec {
namespace {

struct DataDescriptor {
  uint64_t data_size;
  uint32_t crc;
};

// torch leaves the size out of a local header. The descriptor that ends the data is the first one
// that states its own distance from the start.
std::optional<DataDescriptor> find_data_descriptor(const Blob& file, uint64_t start, size_t width) {
  const size_t length = 8 + 2 * width;
  uint64_t step = 256;  // Most records are tiny, and a few are huge.
  for (uint64_t from = start; from < file.size();) {
    const std::string window = file.read(from, std::min(step + length, file.size() - from));
    for (size_t at = window.find(zip::kDescriptor); at < step && at + length <= window.size();
         at = window.find(zip::kDescriptor, at + 1)) {
      const uint64_t size = from + at - start;
      if (zip::field(window, at + 8, width) != size) continue;
      return {{size, static_cast<uint32_t>(zip::field(window, at + 4, 4))}};
    }
    from += step;
    step = std::min<uint64_t>(4 * step, Blob::kChunk);
  }
  return std::nullopt;
}

// Reads the record whose header is at `at`, and moves `at` past it.
Record salvage_record(const BlobPtr& file, uint64_t& at) {
  const auto take = [&](uint64_t count) {
    if (count > file->size() - at) throw Error::truncated("it ends in a ZIP header", file->size());
    return file->read(std::exchange(at, at + count), count);
  };
  Record record{.header_offset = at};
  const std::string header = take(zip::kLocalHeaderSize);
  record.name = take(zip::field(header, 26, 2));
  const std::string extras = take(zip::field(header, 28, 2));
  const auto zip64 = zip::find_zip64_extra(extras);
  record.data_offset = at;
  record.compressed = zip::field(header, 8, 2) != 0;
  record.crc = static_cast<uint32_t>(zip::field(header, 14, 4));

  uint64_t size = zip::field(header, 18, 4);
  if (size == zip::kMax32 && zip64 && zip64->size() >= 16) size = zip::field(*zip64, 8, 8);
  size_t descriptor_size = 0;
  if ((zip::field(header, 6, 2) & zip::kHasDescriptor) != 0) {
    const size_t width = zip64 ? 8 : 4;
    const auto descriptor = find_data_descriptor(*file, at, width);
    size = descriptor ? descriptor->data_size : file->size();
    record.crc = descriptor ? descriptor->crc : 0;
    descriptor_size = 8 + 2 * width;
  }
  if (size > file->size() - at) {
    throw Error::truncated("it ends in record " + repr(record.name), file->size());
  }
  record.data = checked_blob(slice_blob(file, at, size), {record.crc, record.name, at});
  at += size + descriptor_size;
  return record;
}

// An end record near its place means that the file was not cut. Recoding as text lengthens it.
bool ends_with_end_record(const Blob& file) {
  const uint64_t length = std::min<uint64_t>(file.size(), 2 * zip::kEndSize);
  const size_t at = file.read(file.size() - length, length).find(zip::kEnd);
  return at != std::string::npos && length - at >= zip::kEndSize;
}

// Only torch's own order tells that no record is to come. Other writers state the version needed.
bool ends_as_torch_does(const Blob& file, const Members& members) {
  if (members.size() < 2) return false;
  const Record& last = members.back();
  return zip::field(file.read(last.header_offset, zip::kLocalHeaderSize), 4, 2) == 0 &&
         (last.name.ends_with("/version") || last.name.ends_with("/.data/serialization_id"));
}

Error misplaced_records(const Blob& file) {
  return Error::invalid("zip.directory",
                        "the end records do not lead to the central directory: bytes were changed, "
                        "added or lost, as by a transfer in text mode",
                        {file.size() - zip::kEndSize}, "download or save the file again");
}

}  // namespace

Members salvage_zip_members(const BlobPtr& file, RepairLog& log) {
  const bool has_end = ends_with_end_record(*file);
  Members members;
  uint64_t at = 0;
  try {
    while (has_at(*file, at, zip::kLocalHeader)) {
      members.push_back(salvage_record(file, at));
      check_record_count(members.size());
    }
  } catch (const Error& error) {
    if (has_end && error.kind() == Error::Kind::Invalid) throw misplaced_records(*file);
    throw;
  }
  const bool all_there =
      (has_at(*file, at, zip::kCentralEntry) || ends_as_torch_does(*file, members)) &&
      std::ranges::none_of(members, &Record::compressed);
  if (all_there && has_end) {
    log.repair({"zip.directory",
                "the end records do not lead to the central directory",
                {.offset = file->size() - zip::kEndSize}});
  } else if (all_there) {
    log.repair({"file.complete",
                "the file does not close with a ZIP end record, so it is truncated or "
                "overwritten there, but all of its records are whole",
                {.offset = file->size()}});
  } else if (has_end) {
    throw misplaced_records(*file);
  } else {
    throw Error::truncated(members.empty()
                               ? "it ends in a ZIP header"
                               : "nothing whole follows record " + repr(members.back().name),
                           at);
  }
  return members;
}

}  // namespace ptspec
