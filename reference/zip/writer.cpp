#include "reference/zip/writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "reference/support/buffer.h"
#include "reference/support/error.h"
#include "reference/support/text.h"
#include "reference/zip/crc.h"
#include "reference/zip/headers.h"
#include "reference/zip/serialization_id.h"

namespace ptspec {
namespace {

// Gathers header fields into few writes, and tells the observer what each one is.
class FieldWriter {
 public:
  FieldWriter(Sink& sink, Observer* observer) : sink_(sink), observer_(observer) {}

  Observer* observer() const { return observer_; }
  uint64_t offset() const { return offset_; }

  void bytes(std::string_view bytes, std::string_view field, WriteKind kind) {
    report(bytes, field, kind);
    pending_.append(bytes);
    offset_ += bytes.size();
  }
  void signature(std::string_view magic) { bytes(magic, "signature", WriteKind::Signature); }
  void u16(uint64_t value, std::string_view field, WriteKind kind = {}) {
    number(value, 2, field, kind);
  }
  void u32(uint64_t value, std::string_view field, WriteKind kind = {}) {
    number(value, 4, field, kind);
  }
  void u64(uint64_t value, std::string_view field, WriteKind kind = {}) {
    number(value, 8, field, kind);
  }

  void number(uint64_t value, size_t width, std::string_view field, WriteKind kind = {}) {
    if (observer_ != nullptr) report(little_endian(value, width), field, kind);
    pending_.append_little_endian(value, width);
    offset_ += width;
  }

  void report(std::string_view bytes, std::string_view field, WriteKind kind) const {
    if (observer_ != nullptr && !bytes.empty()) observer_->wrote({bytes, field, {}, kind});
  }

  // The sink, for `count` bytes that the caller writes and reports itself.
  Sink& bypass(uint64_t count) {
    flush();
    offset_ += count;
    return sink_;
  }

  void flush() {
    if (pending_.size() != 0) sink_.write(pending_.bytes());
    pending_.clear();
  }

 private:
  Sink& sink_;
  Observer* observer_;
  Buffer pending_;
  uint64_t offset_ = 0;
};

struct WrittenRecord {
  std::string name;
  uint64_t size = 0;
  uint64_t offset = 0;
  uint32_t crc = 0;

  bool large() const { return size >= zip::kMax32; }
  bool far() const { return offset >= zip::kMax32; }
  size_t zip64_extra_size() const {
    return large() || far() ? 4 + (large() ? 16 : 0) + (far() ? 8 : 0) : 0;
  }
};

}  // namespace

struct ZipWriter::State {
  FieldWriter out;
  ZipOptions options;
  std::deque<WrittenRecord> records;
  uint64_t crc_hash = 0;
  std::string text;  // Of a name or of padding, kept for its memory.

  template <typename WriteData>
  void write_record(std::string_view name, uint64_t size, const WriteData& write_data) {
    const InStep step(out.observer(), {"write_record", name, {}, StepKind::Record});
    records.push_back({std::string(name), size, out.offset()});
    write_local_header(records.back());
    write_data();
    if (size > 0) write_descriptor(records.back());
    out.flush();
  }

  void write_data(std::string_view chunk, bool first) {
    // torch collects CRCs by watching its own output for descriptors, and data can look like one.
    if (first && chunk.size() >= 8 && chunk.starts_with(zip::kDescriptor)) {
      crc_hash = hash_combine(crc_hash, zip::field(chunk, 4, 4));
    }
    if (options.crc) records.back().crc = update_crc(records.back().crc, chunk);
    out.bypass(chunk.size()).write(chunk);
  }

  size_t name_size(const WrittenRecord& record) const {
    const size_t size = options.prefix.size() + 1 + record.name.size();
    if (size > zip::kMax16) {
      throw Error::unsaveable("zip.headers", "with its prefix, the name of record " +
                                                 repr(record.name) + " is over 65,535 bytes long");
    }
    return size;
  }

  // torch lets the length overflow its field here, and writes a file that nothing can read.
  size_t padding_size(const WrittenRecord& record) const {
    const uint64_t extras = record.zip64_extra_size() + 4;
    const uint64_t unpadded = record.offset + zip::kLocalHeaderSize + name_size(record) + extras;
    const uint64_t padding = (options.alignment - unpadded % options.alignment) % options.alignment;
    if (padding > zip::kMax16 - extras) {
      throw Error::unsaveable(
          "zip.alignment",
          fmt::format("alignment {} needs {} bytes of padding before record {}, more than a ZIP "
                      "header holds; choose 32768 or less",
                      options.alignment, padding, repr(record.name)));
    }
    return padding;
  }

  void write_shared_fields(const WrittenRecord& record) {
    out.u16(0, "version needed", WriteKind::Stamp);
    out.u16(record.size > 0 ? zip::kUtf8Names | zip::kHasDescriptor : zip::kUtf8Names, "flags");
    out.u16(0, "method");
    out.u16(0, "time", WriteKind::Stamp);
    out.u16(0, "date", WriteKind::Stamp);
  }

  void write_name_and_zip64_extra(const WrittenRecord& record, uint64_t compressed_size) {
    out.bytes(text.assign(options.prefix).append(1, '/').append(record.name), "name",
              WriteKind::Name);
    if (record.zip64_extra_size() == 0) return;
    out.u16(zip::kZip64ExtraId, "zip64 extra id", WriteKind::Zip64);
    out.u16(record.zip64_extra_size() - 4, "zip64 extra length", WriteKind::Zip64);
    if (record.large()) {
      out.u64(record.size, "zip64 size", WriteKind::Zip64);
      out.u64(compressed_size, "zip64 compressed size", WriteKind::Zip64);
    }
    if (record.far()) out.u64(record.offset, "zip64 header offset", WriteKind::Zip64);
  }

  void write_local_header(const WrittenRecord& record) {
    const size_t padding = padding_size(record);
    const InStep step(out.observer(), {.name = "local_header", .kind = StepKind::LocalHeader});
    out.signature(zip::kLocalHeader);
    write_shared_fields(record);
    out.u32(0, "crc-32", WriteKind::Crc);
    out.u32(0, "compressed size");
    out.u32(0, "size");
    out.u16(name_size(record), "name length", WriteKind::Length);
    out.u16(record.zip64_extra_size() + 4 + padding, "extra length", WriteKind::Length);
    write_name_and_zip64_extra(record, 0);
    out.bytes("FB", "padding id", WriteKind::Padding);
    out.u16(padding, "padding length", WriteKind::Length);
    out.bytes(text.assign(padding, 'Z'), "padding", WriteKind::Padding);
  }

  void write_descriptor(const WrittenRecord& record) {
    const InStep step(out.observer(), {.name = "data_descriptor", .kind = StepKind::Descriptor});
    const size_t width = record.zip64_extra_size() > 0 ? 8 : 4;
    out.signature(zip::kDescriptor);
    out.u32(record.crc, "crc-32", WriteKind::Crc);
    out.number(record.size, width, "compressed size");
    out.number(record.size, width, "size");
    crc_hash = hash_combine(crc_hash, record.crc);
  }

  void write_central_entry(const WrittenRecord& record) {
    const InStep step(out.observer(), {"central_entry", record.name, {}, StepKind::CentralEntry});
    out.signature(zip::kCentralEntry);
    out.u16(0, "version made by", WriteKind::Stamp);
    write_shared_fields(record);
    out.u32(record.crc, "crc-32", WriteKind::Crc);
    out.u32(std::min(record.size, zip::kMax32), "compressed size");
    out.u32(std::min(record.size, zip::kMax32), "size");
    out.u16(name_size(record), "name length", WriteKind::Length);
    out.u16(record.zip64_extra_size(), "extra length", WriteKind::Length);
    out.u16(0, "comment length");
    out.u16(0, "disk");
    out.u16(0, "internal attributes");
    out.u32(0, "external attributes");
    out.u32(std::min(record.offset, zip::kMax32), "header offset");
    write_name_and_zip64_extra(record, record.size);
    out.flush();
  }

  void write_zip64_end_record(uint64_t directory_offset, uint64_t directory_size) {
    const InStep step(out.observer(), {.name = "zip64_end_record", .kind = StepKind::Zip64End});
    out.signature(zip::kZip64End);
    out.u64(zip::kZip64EndSize - 12, "record length");
    out.u16(0x031E, "version made by", WriteKind::Stamp);
    out.u16(45, "version needed", WriteKind::Stamp);
    out.u32(0, "disk");
    out.u32(0, "directory disk");
    out.u64(records.size(), "records on this disk");
    out.u64(records.size(), "records");
    out.u64(directory_size, "directory size");
    out.u64(directory_offset, "directory offset");
  }

  void write_zip64_locator(uint64_t end_record_offset) {
    const InStep step(out.observer(), {.name = "zip64_locator", .kind = StepKind::Zip64End});
    out.signature(zip::kZip64Locator);
    out.u32(0, "disk");
    out.u64(end_record_offset, "zip64 end record offset", WriteKind::Zip64);
    out.u32(1, "disks");
  }

  void write_end_record(uint64_t directory_offset, uint64_t directory_size) {
    const InStep step(out.observer(), {"end_record"});
    const uint64_t count = std::min<uint64_t>(records.size(), zip::kMax16);
    out.signature(zip::kEnd);
    out.u16(0, "disk");
    out.u16(0, "directory disk");
    out.u16(count, "records on this disk");
    out.u16(count, "records");
    out.u32(std::min(directory_size, zip::kMax32), "directory size");
    out.u32(std::min(directory_offset, zip::kMax32), "directory offset");
    out.u16(0, "comment length");
  }
};

ZipWriter::ZipWriter(Sink& sink, ZipOptions options, Observer* observer)
    : state_(std::make_unique<State>(State{{sink, observer}, std::move(options)})) {
  if (state_->options.alignment == 0) {
    throw Error::unsaveable("zip.alignment", "the alignment must be 1 or more");
  }
}

ZipWriter::~ZipWriter() = default;

void ZipWriter::write_record(std::string_view name, const Blob& data) {
  state_->write_record(name, data.size(), [&] {
    bool first = true;
    data.stream([this, &first](std::string_view chunk) {
      state_->out.report(chunk, "data", WriteKind::Data);
      state_->write_data(chunk, std::exchange(first, false));
    });
  });
}

void ZipWriter::write_record(std::string_view name, std::string_view data) {
  state_->write_record(name, data.size(), [&] {
    state_->out.report(data, "data", WriteKind::Data);
    state_->write_data(data, true);
  });
}

void ZipWriter::write_record(std::string_view name, uint64_t size,
                             const std::function<void(Sink&)>& produce, const Narrator& narrate) {
  state_->write_record(name, size, [&] {
    if (state_->out.observer() != nullptr) narrate(*state_->out.observer());
    bool first = true;
    CallbackSink data(
        [&](std::string_view chunk) { state_->write_data(chunk, std::exchange(first, false)); });
    produce(data);
  });
}

void ZipWriter::write_record_metadata(std::string_view name, uint64_t size) {
  FieldWriter& out = state_->out;
  state_->write_record(name, size, [&] {
    if (out.observer() != nullptr) {
      zero_blob(size)->stream(
          [&](std::string_view zeros) { out.report(zeros, "skipped data", WriteKind::Data); });
    }
    out.bypass(size).skip(size);
  });
}

std::string ZipWriter::serialization_id() const {
  std::vector<std::string_view> names;
  names.reserve(state_->records.size());
  for (const WrittenRecord& record : state_->records) names.emplace_back(record.name);
  return format_serialization_id(hash_names(state_->options.host, names), state_->crc_hash);
}

void ZipWriter::write_end_of_file() {
  FieldWriter& out = state_->out;
  const InStep step(out.observer(), {"write_end_of_file"});
  const uint64_t start = out.offset();
  for (const WrittenRecord& record : state_->records) state_->write_central_entry(record);
  const uint64_t end = out.offset();
  state_->write_zip64_end_record(start, end - start);
  state_->write_zip64_locator(end);
  state_->write_end_record(start, end - start);
  out.flush();
}

}  // namespace ptspec
