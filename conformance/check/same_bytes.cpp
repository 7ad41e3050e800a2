#include "conformance/check/same_bytes.h"

#include <algorithm>
#include <string>

#include "reference/save.h"

namespace ptspec::rules {
namespace {

struct BytesDiffer {};

class ComparingSink final : public Sink {
 public:
  ComparingSink(const Blob& file, const Archive* archive) : file_(file), archive_(archive) {}

  void write(std::string_view bytes) override {
    if (bytes.size() == Blob::kChunk && is_storage_data(bytes.size())) {
      offset_ += bytes.size();
    } else {
      expect(bytes);
    }
  }

  void skip(uint64_t count) override {
    zero_blob(count)->stream([this](std::string_view zeros) { expect(zeros); });
  }

  bool at_end() const { return offset_ == file_.size(); }

 private:
  // The pickle and this record's header have matched, so the writer is copying from this very
  // record. Had it changed the bytes, the CRC that follows them would differ.
  bool is_storage_data(uint64_t length) const {
    if (archive_ == nullptr) return false;
    const auto after =
        std::ranges::upper_bound(archive_->records(), offset_, {}, &Record::data_offset);
    if (after == archive_->records().begin()) return false;
    const Record& record = *(after - 1);
    return record.name.starts_with("data/") && !record.compressed &&
           offset_ + length <= record.data_offset + record.data->size();
  }

  void expect(std::string_view bytes) {
    if (bytes.size() > file_.size() - offset_) throw BytesDiffer{};
    while (!bytes.empty()) {
      if (offset_ >= window_start_ + window_.size()) fill_window();
      const auto ahead = std::string_view(window_).substr(offset_ - window_start_, bytes.size());
      if (!bytes.starts_with(ahead)) throw BytesDiffer{};
      bytes.remove_prefix(ahead.size());
      offset_ += ahead.size();
    }
  }

  void fill_window() {
    window_start_ = offset_;
    window_.resize(std::min<uint64_t>(Blob::kChunk, file_.size() - offset_));
    file_.read(window_start_, window_);
  }

  const Blob& file_;
  const Archive* archive_;
  uint64_t offset_ = 0;
  std::string window_;
  uint64_t window_start_ = 0;
};

}  // namespace

bool saves_as(const Checkpoint& checkpoint, const Blob& file, const Archive* archive) {
  ComparingSink sink(file, archive);
  try {
    save(checkpoint, sink);
  } catch (const BytesDiffer&) {
    return false;
  }
  return sink.at_end();
}

}  // namespace ptspec::rules
