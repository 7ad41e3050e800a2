#include "reference/repair/input.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "reference/io/file.h"
#include "reference/repair/identify.h"
#include "reference/repair/layout.h"
#include "reference/repair/members.h"
#include "reference/repair/repair_log.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/zip/crc.h"
#include "reference/zip/directory.h"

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

BlobPtr unwrap_gzip(const Blob& file, RepairLog& log) {
  const std::string head = gunzip_head(file, kHeadSize);
  if (identify(head) == FileFormat::Other) {
    throw Error::invalid("file.kind", "this is a gzip file. Of what it holds: " +
                                          explain_other_file(head).finding().message);
  }
  const bool tar = identify(head) == FileFormat::Tar;
  log.repair({"file.kind",
              tar ? "this is a tar archive compressed with gzip" : "this is compressed with gzip"});
  return gunzip(file, log);
}

FileFormat format_of(const Blob& file) {
  const std::string head = file.read(0, std::min<uint64_t>(file.size(), kHeadSize));
  const FileFormat format = identify(head);
  if (format != FileFormat::Other) return format;
  const auto directory = zip::find_directory(file);
  if (directory && directory->start > 0) return FileFormat::Zip;
  throw explain_other_file(head);
}

// Any project may have a data.pkl, but only torch puts one of these beside it.
bool is_unzipped(const std::filesystem::path& folder) {
  std::error_code failure;
  const auto has = [&](const char* name) { return exists(folder / name, failure); };
  return has("data.pkl") && (has("version") || has(".data/version") || has("byteorder"));
}

// The folder that has the records: the one given, or the top folder that unzipping made in it.
std::filesystem::path find_unzipped(const std::filesystem::path& folder) {
  if (is_unzipped(folder)) return folder;
  std::error_code failure;
  std::vector<std::filesystem::path> found;
  for (const auto& entry : std::filesystem::directory_iterator(folder, failure)) {
    if (is_unzipped(entry.path())) found.push_back(entry.path());
  }
  if (found.size() == 1) return found[0];
  throw Error::io("this is a folder (directory), not a file; name a checkpoint in it");
}

Input open_tarred_records(Members members, RepairLog& log) {
  log.repair({"file.kind",
              "this is a tar archive of an unzipped checkpoint, and torch.load wants the ZIP "
              "file itself"});
  for (Record& member : members) member.crc = crc_of(*member.data);
  Archive archive = arrange_records(std::move(members), log);
  return {.archive = std::move(archive), .findings = log.take_findings()};
}

Input open_folder(const std::filesystem::path& path, Repair repair) {
  const std::filesystem::path folder = std::filesystem::canonical(find_unzipped(path));
  RepairLog log(repair, 0);
  log.repair({"file.kind",
              "this is a folder that holds an unzipped checkpoint, and torch.load wants the ZIP "
              "file itself"});
  Members members = folder_members(folder);
  for (Record& member : members) member.name.insert(0, folder.filename().string() + "/");
  refuse_other_torch_archive(members, FileFormat::Zip);
  if (!has_checkpoint_records(members)) throw Error::io("data.pkl in this folder is not a file");
  Archive archive = arrange_records(std::move(members), log);
  return {.archive = std::move(archive), .findings = log.take_findings()};
}

}  // namespace

Input open_input(const BlobPtr& file, Repair repair) {
  RepairLog log(repair, file->size());
  BlobPtr inner = file;
  for (size_t wrappers = 0; wrappers <= limits::kWrappers; ++wrappers) {
    const FileFormat format = format_of(*inner);
    if (format == FileFormat::Legacy) return {.legacy = inner, .findings = log.take_findings()};
    if (format == FileFormat::Gzip) {
      inner = unwrap_gzip(*inner, log);
      continue;
    }
    const bool zipped = format == FileFormat::Zip;
    Members members = zipped ? zip_members(inner, log) : tar_members(inner);
    refuse_other_torch_archive(members, format);
    if (has_checkpoint_records(members)) {
      if (!zipped) return open_tarred_records(std::move(members), log);
      Archive archive = arrange_records(std::move(members), log);
      note_placement(archive, log);
      return {.archive = std::move(archive), .findings = log.take_findings()};
    }
    inner = only_checkpoint_among(std::move(members), zipped ? "ZIP" : "tar", log);
  }
  throw Error::limit(fmt::format("archives are wrapped in each other past the limit of {} levels",
                                 limits::kWrappers));
}

BlobPtr open_checkpoint_file(const std::filesystem::path& path) {
  std::error_code reported_by_open;
  if (std::filesystem::is_directory(path, reported_by_open)) open_input(path, Repair::No);
  return open_file(path);
}

Input open_input(const std::filesystem::path& path, Repair repair) {
  return about_file(path.string(), [&] {
    std::error_code reported_by_open;
    if (std::filesystem::is_directory(path, reported_by_open)) return open_folder(path, repair);
    return open_input(open_file(path), repair);
  });
}

}  // namespace ptspec
