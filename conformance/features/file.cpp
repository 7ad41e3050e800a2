// What only the bytes show: the opcodes of the pickle, and the layout of the archive.

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "conformance/features/detectors.h"
#include "reference/format/load_report.h"
#include "reference/pickle/scanner.h"
#include "reference/torch/release.h"
#include "reference/torch/torch_pickler.h"
#include "reference/zip/directory.h"
#include "reference/zip/headers.h"
#include "reference/zip/writer.h"

namespace ptspec::tags {
namespace {

struct Opcodes {
  uint64_t length = 0;
  int protocol = 0;  // The highest that any of them needs.
  bool declares_protocol = false;
  bool byte_strings = false;
  bool none_after_flag = false;  // As at the end of a tensor's arguments, when it has no hooks.
};

Opcodes scan_opcodes(const LoadReport& report) {
  using enum pickle::Op;
  Opcodes seen;
  pickle::Scanner scanner(*report.pickle, report.pickle_start, pickle::Scanner::Payloads::Head);
  std::array<pickle::Op, 3> last = {MARK, MARK, MARK};
  do {
    const pickle::Op op = scanner.next().op;
    last = {last[1], last[2], op};
    seen.protocol = std::max(seen.protocol, pickle::opcode(op).protocol);
    seen.declares_protocol |= op == PROTO;
    seen.byte_strings |= op == STRING || op == BINSTRING || op == SHORT_BINSTRING;
    seen.none_after_flag |=
        (last[0] == NEWFALSE || last[0] == NEWTRUE) && last[1] == NONE && op == TUPLE;
  } while (last[2] != STOP);
  seen.length = scanner.position() - report.pickle_start;
  return seen;
}

// Loading leaves these in the graph, though nothing refers to them any more.
bool names_old_globals(const Graph& graph) {
  for (Ref ref{0}; ref.id < graph.size(); ++ref.id) {
    const auto* global = graph.get_if<Global>(ref);
    if (global == nullptr) continue;
    if (global->module == "torch._utils" && global->name == "_rebuild_tensor") return true;
    if (global->module == "torch.cuda" && global->name.ends_with("Storage")) return true;
  }
  return false;
}

// What torch's pickler makes of the checkpoint. It is empty if torch would refuse.
struct Repickled {
  uint64_t size = 0;
  bool starts_the_pickle = true;  // The file's pickle starts with these very bytes.
  std::vector<SavedStorage> storages;
};

Repickled repickle(const Checkpoint& checkpoint, const LoadReport& report) {
  try {
    Repickled repickled;
    CallbackSink sink([&](std::string_view bytes) {
      repickled.starts_the_pickle =
          repickled.starts_the_pickle &&
          has_at(*report.pickle, report.pickle_start + repickled.size, bytes);
      repickled.size += bytes.size();
    });
    repickled.storages = TorchPickler(checkpoint, sink, nullptr).dump_checkpoint();
    return repickled;
  } catch (const Error& error) {
    if (!error.blames_input()) throw;
    return {};
  }
}

std::vector<std::string> torchs_records(const Profile& profile,
                                        std::vector<SavedStorage> storages) {
  const auto since = [&](Feature feature) { return has(profile.torch, feature); };
  std::vector<std::string> names;
  const auto then = [&](const char* name, bool written) {
    if (written) names.emplace_back(name);
  };
  then("version", !since(Feature::VersionThreeLast));
  then("data.pkl", true);
  then(".format_version", since(Feature::FormatVersion));
  then(".storage_alignment", since(Feature::FormatVersion));
  then("byteorder", since(Feature::ByteOrderAndId) && !profile.late_byteorder);
  if (!since(Feature::FormatVersion)) std::ranges::sort(storages, {}, &SavedStorage::key);
  for (const SavedStorage& storage : storages) names.push_back("data/" + storage.key);
  then("version", since(Feature::VersionThreeLast));
  then("byteorder", profile.late_byteorder);
  then(".data/serialization_id", since(Feature::ByteOrderAndId));
  return names;
}

// Holds a file against the headers of a ZipWriter that is given no data, and so knows no CRC.
class HeaderComparer final : public Sink {
 public:
  explicit HeaderComparer(const Blob& file) : file_(file) {}

  void write(std::string_view ours) override {
    same_ = same_ && offset_ + ours.size() <= file_.size();
    if (!same_) return;
    std::string theirs = file_.read(offset_, ours.size());
    if (ours.starts_with(zip::kDescriptor)) theirs.replace(4, 4, 4, '\0');
    if (ours.starts_with(zip::kCentralEntry)) theirs.replace(16, 4, 4, '\0');
    same_ = theirs == ours;
    offset_ += ours.size();
  }

  void skip(uint64_t count) override { offset_ += count; }
  bool all_same() const { return same_ && offset_ == file_.size(); }

 private:
  const Blob& file_;
  uint64_t offset_ = 0;
  bool same_ = true;
};

bool has_torchs_headers(const Archive& archive, uint64_t alignment, const Blob& file) {
  HeaderComparer comparer(file);
  try {
    ZipWriter zip(comparer, {.prefix = archive.prefix(), .alignment = alignment});
    for (const Record& record : archive.records()) {
      zip.write_record_metadata(record.name, record.data->size());
    }
    zip.write_end_of_file();
  } catch (const Error& error) {
    if (!error.blames_input()) throw;
    return false;
  }
  return comparer.all_same();
}

// A field that holds its largest value sends a reader to a zip64 structure.
bool needs_zip64(const Blob& file) {
  const std::optional<zip::Directory> directory = zip::find_directory(file);
  if (!directory) return false;
  const uint64_t start = directory->start + directory->offset;
  const std::string bytes = file.read(start, directory->end - start);
  const auto is_full = [&](size_t at) { return zip::field(bytes, at, 4) == zip::kMax32; };
  for (size_t at = 0; at + zip::kCentralEntrySize <= directory->size;) {
    if (is_full(at + 20) || is_full(at + 24) || is_full(at + 42)) return true;
    at += zip::kCentralEntrySize + zip::field(bytes, at + 28, 2) + zip::field(bytes, at + 30, 2) +
          zip::field(bytes, at + 32, 2);
  }
  const size_t end = bytes.find(zip::kEnd, directory->size);
  return end != std::string::npos && end + zip::kEndSize <= bytes.size() &&
         (zip::field(bytes, end + 10, 2) == zip::kMax16 || is_full(end + 12) || is_full(end + 16));
}

bool has_torchs_keys(const Archive& archive, const Repickled& repickled) {
  const Record* last = nullptr;
  return std::ranges::all_of(repickled.storages, [&](const SavedStorage& storage) {
    const Record* record = archive.find_after(last, "data/" + storage.key);
    return (last = record) != nullptr;
  });
}

void tag_archive(Features& found, const Archive& archive, const Profile& profile,
                 const Repickled& repickled, const Blob& file) {
  const std::vector<Record>& records = archive.records();
  tag(found, "zip64", needs_zip64(file));
  tag(found, "deflate", std::ranges::any_of(records, &Record::compressed));
  const bool other_records =
      repickled.size != 0 &&
      !std::ranges::equal(records, torchs_records(profile, repickled.storages), {}, &Record::name);
  tag(found, "rezipped", other_records);
  if (has_torchs_headers(archive, profile.alignment, file)) return;
  tag(found, "rezipped");
  found.erase("alignment");  // The record that states it is no longer true.
}

void tag_pickle(Features& found, const Checkpoint& checkpoint, const LoadReport& report,
                const Repickled& repickled) {
  const Opcodes opcodes = scan_opcodes(report);
  const pickle::Dialect& dialect = checkpoint.profile.pickle;
  if (!opcodes.declares_protocol) found.erase("protocol-1");
  tag(found, "protocol-" + std::to_string(opcodes.protocol),
      !opcodes.declares_protocol || opcodes.protocol > dialect.protocol);
  tag(found, "python2", opcodes.byte_strings);
  tag(found, "old-rebuild", names_old_globals(checkpoint.graph));
  tag(found, "unusual-pickle", dialect.flavour != pickle::Flavour::C);
  if (repickled.size == 0) return;
  if (repickled.starts_the_pickle && repickled.size == opcodes.length) return;

  // The bytes are not torch's. That is unusual only when no other tag accounts for it.
  tag(found, "old-rebuild", opcodes.none_after_flag);
  const auto has_tag = [&](std::string_view name) { return found.contains(name); };
  constexpr std::array<std::string_view, 5> kCauses = {"python2", "protocol-0", "old-rebuild",
                                                       "storage-views", "cpu-copy"};
  const bool other_keys = report.archive && !has_torchs_keys(*report.archive, repickled);
  tag(found, "unusual-pickle", !other_keys && std::ranges::none_of(kCauses, has_tag));
}

}  // namespace

Features of_file(const Checkpoint& checkpoint, const LoadReport& report, const Blob& file) {
  Features found = of_checkpoint(checkpoint);
  const Repickled repickled = repickle(checkpoint, report);
  tag_pickle(found, checkpoint, report, repickled);
  tag(found, "big-endian", report.big_endian);
  tag(found, "large", file.size() > zip::kMax32);
  if (report.archive) tag_archive(found, *report.archive, checkpoint.profile, repickled, file);
  return found;
}

}  // namespace ptspec::tags
