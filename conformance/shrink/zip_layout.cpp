// Finds the ways in which an archive is laid out otherwise than torch's.

#include <algorithm>

#include "conformance/shrink/encoding.h"
#include "conformance/shrink/neutral.h"
#include "reference/load.h"
#include "reference/save.h"
#include "reference/torch/release.h"
#include "reference/zip/directory.h"
#include "reference/zip/headers.h"

namespace ptspec::shrink {
namespace {

using zip::field;

constexpr size_t kMostExtraRecords = 8;
constexpr uint64_t kPaddingId = 0x4246;  // "FB"

struct Extras {
  bool padding = false;
  uint64_t foreign = 0;  // The bytes of fields that are neither padding nor zip64.
};

Extras read_extras(std::string_view bytes) {
  Extras found;
  while (bytes.size() >= 4) {
    const uint64_t id = field(bytes, 0, 2);
    const uint64_t length = std::min<uint64_t>(4 + field(bytes, 2, 2), bytes.size());
    found.padding = found.padding || id == kPaddingId;
    if (id != kPaddingId && id != zip::kZip64ExtraId) found.foreign += length;
    bytes.remove_prefix(length);
  }
  return found;
}

void detect_local_headers(const Archive& archive, const Blob& file, Encoding& encoding) {
  for (const Record& record : archive.records()) {
    if (!has_at(file, record.header_offset, zip::kLocalHeader)) continue;
    const std::string header =
        file.read(record.header_offset, record.data_offset - record.header_offset);
    const Extras extras =
        read_extras(std::string_view(header).substr(zip::kLocalHeaderSize + field(header, 26, 2)));
    encoding.note_if(Quirk::Unpadded, !extras.padding);
    encoding.note(Quirk::LocalExtra, extras.foreign);
    encoding.note_if(is_storage_record(record) ? Quirk::DeflatedStorages : Quirk::DeflatedPickle,
                     record.compressed);
    const uint64_t size = record.data->size();
    const bool described = (field(header, 6, 2) & zip::kHasDescriptor) != 0;
    encoding.note_if(Quirk::NoDescriptors, !described && size > 0);
    encoding.note_if(Quirk::BareDescriptors,
                     described && !record.compressed &&
                         !has_at(file, record.data_offset + size, zip::kDescriptor));
  }
}

void detect_central_entries(std::string_view entries, Encoding& encoding) {
  uint64_t last_offset = 0;
  while (entries.size() >= zip::kCentralEntrySize) {
    const uint64_t name = field(entries, 28, 2);
    const uint64_t extra = field(entries, 30, 2);
    const uint64_t comment = field(entries, 32, 2);
    const uint64_t offset = field(entries, 42, 4);
    encoding.note_if(Quirk::Zip64Sizes, field(entries, 24, 4) == zip::kMax32);
    encoding.note_if(Quirk::Zip64Offsets, offset == zip::kMax32);
    encoding.note_if(Quirk::ReversedDirectory, offset < std::exchange(last_offset, offset));
    encoding.note(Quirk::EntryComments, comment);
    entries.remove_prefix(zip::kCentralEntrySize);
    if (name + extra + comment > entries.size()) return;
    encoding.note_if(Quirk::FolderEntries, entries.substr(0, name).ends_with('/'));
    encoding.note(Quirk::CentralExtra, read_extras(entries.substr(name, extra)).foreign);
    entries.remove_prefix(name + extra + comment);
  }
}

void detect_directory(const Blob& file, Encoding& encoding) {
  const std::optional<zip::Directory> directory = zip::find_directory(file);
  if (!directory) return;
  const uint64_t start = directory->start + directory->offset;
  detect_central_entries(file.read(start, directory->size), encoding);
  const uint64_t after = start + directory->size;
  const std::string ends = file.read(after, directory->end - after);
  const bool zip64 = ends.starts_with(zip::kZip64End);
  encoding.note_if(Quirk::NoZip64End, !zip64);
  encoding.note(Quirk::TrailingBytes, std::min(file.size() - directory->end, zip::kMax16));
  const size_t end = ends.find(zip::kEnd, zip64 ? zip::kZip64EndSize + zip::kZip64LocatorSize : 0);
  if (end == std::string::npos || end + zip::kEndSize > ends.size()) return;
  encoding.note(Quirk::ArchiveComment, field(ends, end + 20, 2));
  encoding.note_if(Quirk::CappedEnd, zip64 && (field(ends, end + 10, 2) == zip::kMax16 ||
                                               field(ends, end + 16, 4) == zip::kMax32));
}

void detect_order(const Profile& profile, const Archive& archive, Encoding& encoding) {
  const bool by_number = has(profile.torch, Feature::FormatVersion);
  const auto rank = [&](const Record& record) {
    return std::pair(by_number ? record.name.size() : 0, std::string_view(record.name));
  };
  const Record* pickle = archive.find("data.pkl");
  const Record* last = nullptr;
  for (const Record& record : archive.records()) {
    if (!is_storage_record(record)) continue;
    encoding.note_if(Quirk::StoragesFirst, &record < pickle);
    encoding.note_if(Quirk::ReversedStorages, last != nullptr && rank(record) < rank(*last));
    last = &record;
  }
}

// Readers go wrong on the endings that torch's own records have, so those stay.
std::string neutral_record_name(std::string_view name, size_t number) {
  const std::string_view last = name.substr(name.rfind('/') + 1);
  const bool is_key = last.size() <= 2 && last.find_first_not_of("0123456789") == last.npos;
  const std::string_view ending = name.ends_with("data.pkl") ? "data.pkl" : is_key ? last : "";
  name.remove_suffix(ending.size());
  return look_alike(name.empty() ? "x" : name, number) + std::string(ending);
}

void detect_records(const Profile& profile, const Archive& archive, Encoding& encoding) {
  Checkpoint empty{.profile = profile};
  empty.profile.prefix.reset();
  const Archive usual = open_input(memory_blob(save_to_string(empty)), Repair::No).archive.value();
  for (const Record& record : usual.records()) {
    const bool optional = record.name != "version" && record.name != "data.pkl";
    if (optional && archive.find(record.name) == nullptr) {
      encoding.omitted_records.insert(record.name);
    }
  }
  for (const Record& record : archive.records()) {
    if (is_storage_record(record) || usual.find(record.name) != nullptr) continue;
    if (encoding.extra_records.size() == kMostExtraRecords) return;
    encoding.extra_records.push_back(
        {neutral_record_name(record.name, encoding.extra_records.size()),
         &record < archive.find("data.pkl")});
  }
}

}  // namespace

void detect_zip_layout(const Checkpoint& checkpoint, const Archive& archive, const Blob& file,
                       Encoding& encoding) {
  detect_local_headers(archive, file, encoding);
  detect_directory(file, encoding);
  detect_order(checkpoint.profile, archive, encoding);
  detect_records(checkpoint.profile, archive, encoding);
}

}  // namespace ptspec::shrink
