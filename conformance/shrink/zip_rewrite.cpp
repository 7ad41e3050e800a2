// Writes an archive with the layouts of other ZIP programs, which the reference never writes.

#include <libdeflate.h>

#include <algorithm>
#include <memory>
#include <new>

#include "conformance/shrink/encoding.h"
#include "reference/zip/crc.h"
#include "reference/zip/headers.h"

namespace ptspec::shrink {
namespace {

constexpr uint64_t kDeflateMethod = 8;
constexpr uint64_t kForeignExtraId = 0xCAFE;  // A marker of Java's that has no meaning.

constexpr std::string_view kEmptyDictPickle = "\x80\x02}.";  // In case an extra record is read.

std::string deflated(std::string_view bytes) {
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  std::string packed(libdeflate_deflate_compress_bound(compressor.get(), bytes.size()), '\0');
  packed.resize(libdeflate_deflate_compress(compressor.get(), bytes.data(), bytes.size(),
                                            packed.data(), packed.size()));
  return packed;
}

std::string u16(uint64_t number) { return little_endian(number, 2); }
std::string u32(uint64_t number) { return little_endian(number, 4); }
std::string u64(uint64_t number) { return little_endian(number, 8); }

std::string extra_field(uint64_t id, const std::string& data) {
  return u16(id) + u16(data.size()) + data;
}

class ZipRewriter {
 public:
  ZipRewriter(const Profile& profile, const Encoding& encoding)
      : profile_(profile), encoding_(encoding) {}

  void add(const std::string& name, const std::string& data, bool deflate) {
    const std::string packed = deflate ? deflated(data) : data;
    const bool wide = has(Quirk::Zip64Sizes);
    const bool described = !has(Quirk::NoDescriptors) && !data.empty();
    const std::string crc = u32(profile_.crc ? update_crc(0, data) : 0);
    const std::string sums =
        crc + u32(wide ? zip::kMax32 : packed.size()) + u32(wide ? zip::kMax32 : data.size());
    const std::string start = u16(0) +
                              u16(zip::kUtf8Names | (described ? zip::kHasDescriptor : 0U)) +
                              u16(deflate ? kDeflateMethod : 0) + u32(0);
    const std::string sizes = wide ? u64(data.size()) + u64(packed.size()) : "";
    list(name, start + sums, sizes);
    write_local_header(name, start + (described ? std::string(sums.size(), '\0') : sums), sizes);
    out_ += packed;
    if (!described) return;
    if (!has(Quirk::BareDescriptors)) out_ += zip::kDescriptor;
    out_ += wide ? crc + u64(packed.size()) + u64(data.size()) : sums;
  }

  std::string finish() {
    if (has(Quirk::ReversedDirectory)) std::ranges::reverse(entries_);
    const uint64_t start = out_.size();
    for (const std::string& entry : entries_) out_ += entry;
    const uint64_t end = out_.size();
    if (!has(Quirk::NoZip64End)) {
      constexpr uint64_t kZip64Version = 45;
      out_ += std::string(zip::kZip64End) + u64(zip::kZip64EndSize - 12) + u16(kZip64Version) +
              u16(kZip64Version) + u64(0) + u64(entries_.size()) + u64(entries_.size()) +
              u64(end - start) + u64(start);
      out_ += std::string(zip::kZip64Locator) + u32(0) + u64(end) + u32(1);
    }
    const bool capped = has(Quirk::CappedEnd) && !has(Quirk::NoZip64End);
    const std::string count = u16(capped ? zip::kMax16 : entries_.size());
    const std::string comment = filler(Quirk::ArchiveComment);
    out_ += std::string(zip::kEnd) + u32(0) + count + count +
            u32(capped ? zip::kMax32 : end - start) + u32(capped ? zip::kMax32 : start) +
            u16(comment.size()) + comment + filler(Quirk::TrailingBytes);
    return std::move(out_);
  }

 private:
  bool has(Quirk quirk) const { return encoding_.has(quirk); }
  std::string filler(Quirk quirk) const { return std::string(encoding_.amount(quirk), 'x'); }

  std::string extras(Quirk foreign, const std::string& zip64) const {
    const std::string data = filler(foreign);
    return (data.size() < 4 ? "" : extra_field(kForeignExtraId, data.substr(4))) +
           (zip64.empty() ? "" : extra_field(zip::kZip64ExtraId, zip64));
  }

  void list(const std::string& name, const std::string& fields, const std::string& sizes) {
    const bool far = has(Quirk::Zip64Offsets);
    const std::string extra = extras(Quirk::CentralExtra, sizes + (far ? u64(out_.size()) : ""));
    const std::string comment = filler(Quirk::EntryComments);
    entries_.push_back(std::string(zip::kCentralEntry) + u16(0) + fields + u16(name.size()) +
                       u16(extra.size()) + u16(comment.size()) + u64(0) +
                       u32(far ? zip::kMax32 : out_.size()) + name + extra + comment);
  }

  void write_local_header(const std::string& name, const std::string& fields,
                          const std::string& sizes) {
    std::string extra = extras(Quirk::LocalExtra, sizes);
    if (!has(Quirk::Unpadded)) {
      const uint64_t end = out_.size() + zip::kLocalHeaderSize + name.size() + extra.size() + 4;
      const uint64_t padding = (profile_.alignment - end % profile_.alignment) % profile_.alignment;
      extra += "FB" + u16(padding) + std::string(padding, 'Z');
    }
    out_ += std::string(zip::kLocalHeader) + fields + u16(name.size()) + u16(extra.size()) + name +
            extra;
  }

  const Profile& profile_;
  const Encoding& encoding_;
  std::string out_;
  std::vector<std::string> entries_;
};

std::vector<Record> records_for(const Archive& saved, const Encoding& encoding) {
  std::vector<Record> records = saved.records();
  std::erase_if(records, [&](const Record& record) {
    return encoding.omitted_records.contains(record.name);
  });
  const auto first = std::ranges::find_if(records, is_storage_record);
  const auto last = std::find_if_not(first, records.end(), is_storage_record);
  if (encoding.has(Quirk::ReversedStorages)) std::reverse(first, last);
  if (encoding.has(Quirk::StoragesFirst)) std::rotate(records.begin(), first, last);
  for (const ExtraRecord& extra : encoding.extra_records) {
    records.insert(extra.before_pickle ? records.begin() : records.end(),
                   {extra.name, memory_blob(std::string(kEmptyDictPickle))});
  }
  return records;
}

}  // namespace

std::string with_zip_layout(const Archive& saved, const Profile& profile,
                            const Encoding& encoding) {
  ZipRewriter zip(profile, encoding);
  const std::string folder = saved.prefix() + '/';
  if (encoding.has(Quirk::FolderEntries)) {
    zip.add(folder, "", false);
    zip.add(folder + "data/", "", false);
  }
  for (const Record& record : records_for(saved, encoding)) {
    std::string data = record.data->read_all();
    if (record.name == "data.pkl") data = with_spelling(std::move(data), 1, encoding);
    if (record.name == "byteorder" && encoding.has(Quirk::BigEndian)) data = "big";
    zip.add(
        folder + record.name, data,
        encoding.has(is_storage_record(record) ? Quirk::DeflatedStorages : Quirk::DeflatedPickle));
  }
  return zip.finish();
}

}  // namespace ptspec::shrink
