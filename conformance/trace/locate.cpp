#include "conformance/trace/locate.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <vector>

#include "conformance/trace/row.h"
#include "reference/save.h"
#include "reference/support/text.h"

namespace ptspec::trace {
namespace {

constexpr size_t kExcerpt = 24;

// Ends a save whose outcome is known.
struct Departed : std::exception {};

// Compares what is written with the file. Following the steps costs several times as much as the
// save itself, so that waits until there is a difference to explain.
class Comparer final : public Sink {
 public:
  // `source` is the archive of `file`, if the writer copies its storages from there.
  explicit Comparer(const Blob& file, const Archive* source = nullptr)
      : file_(file), source_(source) {}

  void write(std::string_view bytes) override {
    if (bytes.size() == Blob::kChunk && is_copied_storage(bytes.size())) {
      matched_ += bytes.size();
      ahead_ = {};
    } else {
      expect(bytes);
    }
  }

  void skip(uint64_t count) override {
    zero_blob(count)->stream([this](std::string_view zeros) { expect(zeros); });
  }

  uint64_t matched() const { return matched_; }

 private:
  // The pickle and this record's header have matched, so the writer is copying from this very
  // record. Had it changed the bytes, the CRC that follows them would differ.
  bool is_copied_storage(uint64_t length) const {
    if (source_ == nullptr) return false;
    const auto after =
        std::ranges::upper_bound(source_->records(), matched_, {}, &Record::data_offset);
    if (after == source_->records().begin()) return false;
    const Record& record = *(after - 1);
    return record.name.starts_with("data/") && !record.compressed &&
           matched_ + length <= record.data_offset + record.data->size();
  }

  void expect(std::string_view bytes) {
    while (!bytes.empty()) {
      if (ahead_.empty()) read_ahead();
      const size_t count = std::min(bytes.size(), ahead_.size());
      if (bytes.substr(0, count) != ahead_.substr(0, count)) {
        matched_ += std::ranges::mismatch(bytes, ahead_).in1 - bytes.begin();
        throw Departed();
      }
      matched_ += count;
      bytes.remove_prefix(count);
      ahead_.remove_prefix(count);
    }
  }

  void read_ahead() {
    if (matched_ == file_.size()) throw Departed();
    buffer_.resize(std::min<uint64_t>(Blob::kChunk, file_.size() - matched_));
    file_.read(matched_, buffer_);
    ahead_ = buffer_;
  }

  const Blob& file_;
  const Archive* source_;
  std::string buffer_;
  std::string_view ahead_;
  uint64_t matched_ = 0;
};

// Follows a save up to the write that holds `difference.offset`, and fills in the rest.
class Locator final : public Observer {
 public:
  Locator(const Blob& file, Difference& difference) : file_(file), difference_(difference) {}

  void enter(const Step& step) override {
    // A record's name says where we are; an object's summary only repeats the path.
    const bool named = step.kind == StepKind::Record || step.kind == StepKind::CentralEntry;
    steps_.push_back({std::string(step.name), std::string(step.edge), step.kind,
                      std::string(named ? step.detail : "")});
  }

  void leave() noexcept override { steps_.pop_back(); }

  void wrote(const Write& write) override {
    const uint64_t start = offset_;
    offset_ += write.bytes.size();
    if (offset_ <= difference_.offset) return;

    const uint64_t from = difference_.offset - start < kExcerpt ? start : difference_.offset;
    difference_.field = write.field;
    difference_.kind = write.kind;
    if (write.kind == WriteKind::Opcode)
      difference_.opcode = static_cast<pickle::Op>(write.bytes[0]);
    difference_.ours = write.bytes.substr(from - start, kExcerpt);
    difference_.theirs =
        file_.read(from, std::min<uint64_t>(difference_.ours.size(), file_.size() - from));
    describe_steps();
    throw Departed();
  }

 private:
  struct Open {
    std::string name;
    std::string edge;
    StepKind kind;
    std::string record;
  };

  void describe_steps() {
    constexpr size_t kInnermost = 3;
    constexpr size_t kLongestPath = 400;
    for (size_t i = 0; i < steps_.size(); ++i) {
      if (difference_.path.size() <= kLongestPath) {
        difference_.path += steps_[i].edge;
        if (difference_.path.size() > kLongestPath) difference_.path += "...";
      }
      if (steps_[i].kind != StepKind::Other) difference_.part = steps_[i].kind;
      if (!steps_[i].record.empty()) difference_.record = steps_[i].record;
      if (i + kInnermost < steps_.size()) continue;
      difference_.step += (difference_.step.empty() ? "" : " > ") + steps_[i].name;
      if (!steps_[i].record.empty()) difference_.step += " " + steps_[i].record;
    }
  }

  const Blob& file_;
  Difference& difference_;
  std::vector<Open> steps_;
  uint64_t offset_ = 0;
};

// True if the save ran to its end.
bool save_until_departure(const Checkpoint& checkpoint, Sink& sink, Observer* observer) try {
  save(checkpoint, sink, observer);
  return true;
} catch (const Departed&) {
  return false;
}

std::string excerpt(std::string_view bytes) {
  return bytes.empty() ? "nothing" : spaced_hex(bytes);
}

}  // namespace

std::optional<uint64_t> first_differing_offset(const Blob& a, const Blob& b) {
  Comparer comparer(b);
  try {
    a.stream([&](std::string_view chunk) { comparer.write(chunk); });
  } catch (const Departed&) {
    return comparer.matched();
  }
  return a.size() == b.size() ? std::nullopt : std::optional(a.size());
}

bool saves_as(const Checkpoint& checkpoint, const Blob& file, const Archive* archive) {
  Comparer comparer(file, archive);
  return save_until_departure(checkpoint, comparer, nullptr) && comparer.matched() == file.size();
}

std::optional<Difference> first_difference(const Checkpoint& checkpoint, const Blob& file) {
  Comparer comparer(file);
  const bool all_written = save_until_departure(checkpoint, comparer, nullptr);
  Difference difference{.offset = comparer.matched()};
  if (all_written) {
    const uint64_t excess = file.size() - difference.offset;
    if (excess == 0) return std::nullopt;
    difference.field = "end of file";
    difference.theirs = file.read(difference.offset, std::min<uint64_t>(kExcerpt, excess));
    return difference;
  }
  NullSink nowhere;
  Locator locator(file, difference);
  save_until_departure(checkpoint, nowhere, &locator);
  return difference;
}

std::string place_of(const Difference& difference) {
  std::string where = difference.field;
  if (!difference.step.empty()) where += " in " + difference.step;
  if (!difference.path.empty()) where += " at " + difference.path;
  return printable(where);
}

std::string describe(const Difference& difference) {
  return fmt::format("{}: the reference writes {}, the file has {}", place_of(difference),
                     excerpt(difference.ours), excerpt(difference.theirs));
}

std::string to_string(const Difference& difference) {
  return fmt::format("offset {0} ({0:#x}), {1}", difference.offset, describe(difference));
}

}  // namespace ptspec::trace
