#include "reference/zip/reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/zip/crc.h"
#include "reference/zip/headers.h"
#include "reference/zip/inflate.h"

namespace ptspec::zip {
namespace {

class UnreadableBlob final : public Blob {
 public:
  UnreadableBlob(uint64_t size, std::shared_ptr<const Finding> fault)
      : size_(size), fault_(std::move(fault)) {}
  uint64_t size() const override { return size_; }
  void read(uint64_t /*offset*/, std::span<char> /*out*/) const override { verify(); }
  void verify() const override { throw Error(Error::Kind::Invalid, *fault_); }

 private:
  uint64_t size_;
  std::shared_ptr<const Finding> fault_;
};

class RecordReader {
 public:
  RecordReader(const BlobPtr& archive, const std::shared_ptr<Scratch>& scratch, uint64_t data_end)
      : archive_(archive), scratch_(scratch), data_end_(data_end) {}

  // torch.load looks only at the records that it needs, so a fault is kept until this one is.
  Record read(CentralEntry entry) {
    Record record{.crc = entry.crc,
                  .compressed = entry.method != kStored,
                  .header_offset = entry.header_offset,
                  .flags = entry.flags,
                  .disk = entry.disk,
                  .external_attributes = entry.external_attributes};
    std::optional<Finding> fault = read_local_header(entry, record);
    if (!fault) fault = fault_of_method(entry);
    if (fault) record.fault = std::make_shared<Finding>(std::move(*fault));
    record.data = fault ? std::make_shared<UnreadableBlob>(entry.size, record.fault)
                        : data_of(entry, record.data_offset);
    record.name = std::move(entry.name);
    return record;
  }

  std::optional<Finding> renamed;

 private:
  // Only the local header knows the length of its padding, and so where the data starts.
  std::optional<Finding> read_local_header(const CentralEntry& entry, Record& record) {
    const bool inside = entry.header_offset < data_end_;
    if (inside) {  // The directory follows, so there is room for a header with this name.
      local_.resize(kLocalHeaderSize + entry.name.size());
      archive_->read(entry.header_offset, local_);
    }
    if (!inside || !local_.starts_with(kLocalHeader)) {
      return misplaced(entry, fmt::format("puts {} at offset {}, where there is no local header",
                                          repr(entry.name), entry.header_offset));
    }
    const size_t name_size = field(local_, 26, 2);
    record.data_offset = entry.header_offset + kLocalHeaderSize + name_size + field(local_, 28, 2);
    if (record.data_offset > data_end_ || entry.stored_size > data_end_ - record.data_offset) {
      return misplaced(
          entry,
          fmt::format("gives {} a size of {} from offset {}, which runs past the last record",
                      repr(entry.name), entry.stored_size, record.data_offset));
    }
    if (!renamed && (name_size != entry.name.size() || !local_.ends_with(entry.name))) {
      renamed = {"zip.headers",
                 "the local header of " + repr(entry.name) +
                     " has another name than the central directory",
                 {entry.header_offset}};
    }
    return std::nullopt;
  }

  static Finding misplaced(const CentralEntry& entry, const std::string& fault) {
    return damage("zip.data-offset", "an entry of the central directory " + fault,
                  {entry.entry_offset});
  }

  static std::optional<Finding> fault_of_method(const CentralEntry& entry) {
    const auto record = [&] { return "record " + repr(entry.name); };
    const Place place{entry.header_offset};
    if ((entry.flags & kEncrypted) != 0) {
      return Finding{"zip.method", record() + " is encrypted", place,
                     "unpack the archive with its password"};
    }
    if (entry.method != kStored && entry.method != kDeflate) {
      return Finding{
          "zip.method",
          fmt::format("{} is compressed with method {}, and torch.load knows only deflate",
                      record(), entry.method),
          place};
    }
    if (entry.method == kDeflate || entry.size == entry.stored_size) return std::nullopt;
    return damage("zip.directory",
                  fmt::format("{} is not compressed, yet has two sizes, {} and {}", record(),
                              entry.size, entry.stored_size),
                  place);
  }

  BlobPtr data_of(const CentralEntry& entry, uint64_t data_offset) {
    check_inflated(entry.size, archive_->size());  // Alone first, so that the sum cannot wrap.
    check_inflated(total_ += entry.size, archive_->size());  // Records may overlap.
    BlobPtr data = slice_blob(archive_, data_offset, entry.stored_size);
    if (entry.method == kDeflate) {
      data = inflated_blob(std::move(data), {entry.size, entry.name, data_offset}, scratch_);
    }
    return checked_blob(std::move(data), {entry.crc, entry.name, data_offset});
  }

  const BlobPtr& archive_;
  const std::shared_ptr<Scratch>& scratch_;
  uint64_t data_end_;
  uint64_t total_ = 0;
  std::string local_;
};

uint64_t declared_alignment(const Archive& archive) {
  constexpr uint64_t kDefault = 64;
  const Record* record = archive.find(".storage_alignment");
  if (record == nullptr || record->data->size() > 20) return kDefault;
  const std::string text = record->data->read_all();
  uint64_t alignment = 0;
  std::from_chars(text.data(), text.data() + text.size(), alignment);
  return alignment > 0 ? alignment : kDefault;
}

}  // namespace

Archive open_archive(const BlobPtr& file, const std::shared_ptr<Scratch>& scratch,
                     std::vector<Finding>& findings) {
  const auto directory = find_directory(*file);
  if (!directory || directory->start != 0) {
    throw Error::damaged("zip.directory", "no end record leads to the central directory");
  }
  check_trailing_bytes(*file, *directory, findings);
  Archive archive =
      under_top_folder(read_records(file, read_directory(*file, *directory), scratch, findings));
  note_placement(archive, findings);
  return archive;
}

void check_trailing_bytes(const Blob& file, const Directory& directory,
                          std::vector<Finding>& findings) {
  const uint64_t trailing = file.size() - directory.end;
  if (trailing == 0) return;
  Finding finding{"zip.directory",
                  fmt::format("{} trailing bytes follow the end of the archive", trailing),
                  {directory.end}};
  // Readers look for the end record only as far back as the longest comment could put it.
  if (trailing > kMax16) throw Error(Error::Kind::Invalid, std::move(finding));
  findings.push_back(std::move(finding));
}

std::vector<Record> read_records(const BlobPtr& archive, std::vector<CentralEntry> entries,
                                 const std::shared_ptr<Scratch>& scratch,
                                 std::vector<Finding>& findings) {
  std::vector<Record> records;
  if (entries.empty()) return records;
  RecordReader reader(archive, scratch, entries.front().entry_offset);
  records.reserve(entries.size());
  for (CentralEntry& entry : entries) records.push_back(reader.read(std::move(entry)));
  if (reader.renamed) findings.push_back(std::move(*reader.renamed));
  return records;
}

Archive under_top_folder(std::vector<Record> records) {
  const std::string first = records.empty() ? "" : records.front().name;
  const std::string folder = first.substr(0, first.find('/') + 1);
  if (folder.size() < 2) throw Error::invalid("zip.prefix", "the records are in no top folder");
  for (Record& record : records) {
    if (!record.name.starts_with(folder)) {
      throw Error::invalid("zip.prefix",
                           repr(record.name) + " lies outside the top folder " + repr(folder),
                           {record.header_offset});
    }
    record.name.erase(0, folder.size()).shrink_to_fit();
  }
  std::erase_if(records, [](const Record& r) { return r.name.empty() || r.name.ends_with('/'); });
  if (!std::ranges::is_sorted(records, {}, &Record::header_offset)) {
    std::ranges::stable_sort(records, {}, &Record::header_offset);
  }
  return {folder.substr(0, folder.size() - 1), std::move(records)};
}

void note_placement(const Archive& archive, std::vector<Finding>& findings) {
  const uint64_t alignment = declared_alignment(archive);
  std::vector<const Record*> compressed;
  std::vector<const Record*> unaligned;
  for (const Record& record : archive.records()) {
    if (record.compressed) compressed.push_back(&record);
    if (!record.compressed && record.data_offset % alignment != 0) unaligned.push_back(&record);
  }
  const auto note = [&](const char* rule, const auto& records, const std::string& fault) {
    if (records.empty()) return;
    findings.push_back({rule, records_are(records) + " " + fault, {records[0]->data_offset}});
  };
  note("zip.stored", compressed,
       "compressed, and torch.load(mmap=True) misreads a compressed storage");
  note("zip.alignment", unaligned, fmt::format("not aligned to {} bytes", alignment));
}

}  // namespace ptspec::zip
