#include "conformance/trace/trace.h"

#include <algorithm>
#include <utility>

#include "conformance/trace/locate.h"
#include "conformance/trace/steps.h"
#include "reference/load.h"
#include "reference/zip/headers.h"

namespace ptspec::trace {
namespace {

// The magic number, the version, sys_info, the object, and the storages' keys.
constexpr size_t kLegacyPickles = 5;

std::string cause(const Error& error) { return Error(error.kind(), error.finding()).what(); }

std::optional<Pickles> pickles_seen(const LoadReport& report) {
  if (!report.pickle) return std::nullopt;
  if (!report.archive) return Pickles{report.pickle, 0, kLegacyPickles, 0};
  return Pickles{report.pickle, 0, 1, report.pickle_file_offset};
}

// A file whose container is broken still starts with its pickle: bare, or as the first record.
std::optional<Pickles> pickles_at_start(const BlobPtr& file) {
  const std::string head = file->read(0, std::min<uint64_t>(file->size(), Blob::kChunk));
  if (head.starts_with('\x80')) return Pickles{file, 0, kLegacyPickles, 0};
  if (!head.starts_with(zip::kLocalHeader) || head.size() < zip::kLocalHeaderSize)
    return std::nullopt;
  const bool stored = zip::field(head, 8, 2) == 0;
  const uint64_t name_end = zip::kLocalHeaderSize + zip::field(head, 26, 2);
  const uint64_t start = name_end + zip::field(head, 28, 2);
  if (!stored || start >= head.size() || !head.substr(0, name_end).ends_with("/data.pkl")) {
    return std::nullopt;
  }
  return Pickles{file, start, 1, 0};
}

// A fault of the container says nothing about any one opcode.
uint64_t last_offset(const std::optional<Error>& fault) {
  if (!fault) return UINT64_MAX;
  const Finding& finding = fault->finding();
  const bool in_container = finding.rule.starts_with("zip.") || finding.rule.starts_with("file.") ||
                            finding.rule.starts_with("record.");
  return in_container ? UINT64_MAX : finding.place.offset.value_or(UINT64_MAX);
}

}  // namespace

Trace::Trace(const std::filesystem::path& path, const ReadWatcher& on_read) : name_(path.string()) {
  about_file(name_, [&] { examine(open_checkpoint_file(path, on_read)); });
}

Trace::Trace(const BlobPtr& file, std::string name) : name_(std::move(name)) {
  about_file(name_, [&] { examine(file); });
}

void Trace::examine(const BlobPtr& file) {
  try {
    judge(load(file, {.report = &report_}), *file);
  } catch (Error& error) {
    if (error.kind() != Error::Kind::Invalid) throw;
    error.set_file(name_);
    verdict_ = "invalid: " + cause(error);
    fault_ = error;
  }
  if (canonical_) return;
  pickles_ = pickles_seen(report_);
  if (!pickles_) pickles_ = pickles_at_start(file);
  if (!pickles_ && fault_) throw Error(*fault_);
}

void Trace::judge(Checkpoint checkpoint, const Blob& file) {
  const std::string profile = to_string(checkpoint.profile);
  try {
    const bool same = saves_as(checkpoint, file, report_.archive ? &*report_.archive : nullptr);
    const auto difference = same ? std::nullopt : first_difference(checkpoint, file);
    if (!difference) {
      verdict_ = "canonical for profile " + profile;
      canonical_ = std::move(checkpoint);
      return;
    }
    verdict_ =
        "not canonical; it departs from profile " + profile + " at " + to_string(*difference);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::Unsaveable) throw;
    verdict_ = "not canonical; profile " + profile + " cannot write it: " + cause(error);
  }
  verify_storages(checkpoint);
}

std::string Trace::caption() const {
  if (canonical_) return "The steps of the save that writes it, each at its offset in the file.";
  std::string text = fault_ ? "The file's own opcodes, up to the fault" : "The file's own opcodes";
  return text + (pickles_->file_offset ? ", each at its offset in the file."
                                       : ", each at its offset in the inflated data.pkl.");
}

void Trace::list(const RowConsumer& consume) const {
  if (canonical_) return list_steps(*canonical_, consume);
  list_opcodes(*pickles_, last_offset(fault_), consume);
}

}  // namespace ptspec::trace
