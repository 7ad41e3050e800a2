#include "reference/repair/unwrap.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "reference/format/signature.h"
#include "reference/pickle/scanner.h"
#include "reference/repair/identify.h"
#include "reference/repair/layout.h"
#include "reference/repair/members.h"
#include "reference/repair/repair_log.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/zip/crc.h"
#include "reference/zip/directory.h"
#include "reference/zip/reader.h"

namespace ptspec {
namespace {

BlobPtr only_checkpoint_among(Members members, std::string_view format, RepairLog& log) {
  std::erase_if(members, [](const Record& member) {
    return member.name.ends_with('/') || is_macos_metadata(member);
  });
  const Record* found = nullptr;
  for (const Record& member : members) {
    const FileFormat inner = identify_member(member);
    // Among other files, a gzip or tar member is more likely data than a checkpoint.
    const bool wrapper = inner == FileFormat::Gzip || inner == FileFormat::Tar;
    if (inner == FileFormat::Other || (wrapper && members.size() > 1)) continue;
    if (found != nullptr) throw two_checkpoints_error(*found, member);
    found = &member;
  }
  if (found == nullptr) throw explain_other_archive(members, format);
  log.repair({"file.kind",
              fmt::format("this is a {} archive with {} inside it", format, repr(found->name))});
  found->data->verify();
  return found->data;
}

BlobPtr unwrap_gzip(const Blob& file, const std::shared_ptr<Scratch>& scratch, RepairLog& log) {
  const std::string head = gunzip_head(file, kHeadSize);
  if (identify(head) == FileFormat::Other) {
    const Finding inner = explain_other_file(head).finding();
    throw Error::invalid("file.kind", "this is a gzip file. Of what it holds: " + inner.message, {},
                         inner.advice);
  }
  const bool tar = identify(head) == FileFormat::Tar;
  log.repair({"file.kind",
              tar ? "this is a tar archive compressed with gzip" : "this is compressed with gzip"});
  return gunzip(file, scratch);
}

// Where a checkpoint starts after the plain pickles at the start of a file, if one does.
std::optional<uint64_t> checkpoint_after_pickles(const BlobPtr& file) try {
  constexpr uint64_t kFarthest = 64 * limits::kMiB;
  constexpr int kMostPickles = 100;
  const std::string head = file->read(0, std::min<uint64_t>(file->size(), kHeadSize));
  if (!starts_like_pickle(head) || identify(head) != FileFormat::Other) return std::nullopt;
  const BlobPtr start = slice_blob(file, 0, std::min(file->size(), kFarthest));
  pickle::Scanner scanner(*start);
  for (int pickles = 0; pickles < kMostPickles;) {
    if (scanner.next().op != pickle::Op::STOP) continue;
    const uint64_t end = scanner.position();
    if (is_legacy_file(*file, end) || is_zipfile(*file, end)) return end;
    ++pickles;
  }
  return std::nullopt;
} catch (const Error& error) {
  if (error.kind() == Error::Kind::Io) throw;
  return std::nullopt;
}

BlobPtr skip_pickles(const BlobPtr& file, RepairLog& log) {
  const std::optional<uint64_t> start = checkpoint_after_pickles(file);
  if (!start) return file;
  log.repair({"file.kind",
              fmt::format("{} leading bytes of plain pickle come before the checkpoint, as when "
                          "pickle.dump and then torch.save write to one open file",
                          *start),
              {.offset = 0}});
  return slice_blob(file, *start, file->size() - *start);
}

FileFormat format_of(const Blob& file) {
  const std::string head = file.read(0, std::min<uint64_t>(file.size(), kHeadSize));
  const FileFormat format = identify(head);
  if (format != FileFormat::Other) return format;
  const auto directory = zip::find_directory(file);
  if (directory && directory->start > 0) return FileFormat::Zip;
  throw explain_other_file(head);
}

uint64_t readable_bytes(const Members& members) {
  uint64_t total = 0;
  for (const Record& member : members) total += member.fault ? 0 : member.data->size();
  return total;
}

Input open_tarred_records(Members members, RepairLog& log) {
  log.repair({"file.kind",
              "this is a tar archive of an unzipped checkpoint, and torch.load wants the ZIP "
              "file itself"});
  for (Record& member : members) member.crc = crc_of(*member.data);
  Archive archive = arrange_records(std::move(members), log);
  return {.archive = std::move(archive), .findings = std::move(log.findings)};
}

}  // namespace

Input unwrap_file(const BlobPtr& file, Repair repair, const MakeScratch& make_scratch) {
  RepairLog log{repair};
  BlobPtr inner = file;
  const uint64_t most = kWrapperLimit.value_or(limits::kWrappers);
  for (size_t wrappers = 0; wrappers <= most; ++wrappers) {
    inner = skip_pickles(inner, log);
    const FileFormat format = format_of(*inner);
    if (format == FileFormat::Legacy) return {.legacy = inner, .findings = std::move(log.findings)};
    if (format == FileFormat::Gzip) {
      inner = unwrap_gzip(*inner, make_scratch(), log);
      check_inflated(inner->size(), file->size());
      continue;
    }
    const bool zipped = format == FileFormat::Zip;
    Members members = zipped ? zip_members(inner, make_scratch(), log) : tar_members(inner);
    if (inner != file) check_inflated(readable_bytes(members), file->size());
    refuse_other_torch_archive(members, format);
    if (has_checkpoint_records(members)) {
      if (!zipped) return open_tarred_records(std::move(members), log);
      Archive archive = arrange_records(std::move(members), log);
      zip::note_placement(archive, log.findings);
      return {.archive = std::move(archive), .findings = std::move(log.findings)};
    }
    inner = only_checkpoint_among(std::move(members), zipped ? "ZIP" : "tar", log);
  }
  throw kWrapperLimit.passed(
      fmt::format("archives are wrapped in each other past the limit of {} levels", most));
}

Input unwrap_folder(const std::function<Members()>& list, Repair repair) {
  RepairLog log{repair};
  log.repair({"file.kind",
              "this is a folder that holds an unzipped checkpoint, and torch.load wants the ZIP "
              "file itself"});
  Members members = list();
  refuse_other_torch_archive(members, FileFormat::Zip);
  if (!has_checkpoint_records(members)) throw Error::io("data.pkl in this folder is not a file");
  Archive archive = arrange_records(std::move(members), log);
  return {.archive = std::move(archive), .findings = std::move(log.findings)};
}

}  // namespace ptspec
