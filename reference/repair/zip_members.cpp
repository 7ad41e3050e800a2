#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "reference/repair/bzip2.h"
#include "reference/repair/members.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/zip/crc.h"
#include "reference/zip/headers.h"
#include "reference/zip/reader.h"

namespace ptspec {
namespace {

constexpr uint16_t kBzip2 = 12;

// How many archives lie end to end before `end`; 0 unless they reach back to the start of the file.
size_t whole_archives_before(const BlobPtr& file, uint64_t end) {
  size_t count = 0;
  for (; end > 0; ++count) {
    const auto directory = zip::find_directory(*slice_blob(file, 0, end));
    if (!directory || directory->end != end) return 0;
    end = directory->start;
  }
  return count;
}

void judge_leading_bytes(const BlobPtr& file, const zip::Directory& directory, RepairLog& log) {
  if (directory.start == 0) return;
  if (const size_t before = whole_archives_before(file, directory.start); before > 0) {
    throw Error::invalid(
        "zip.directory",
        fmt::format("a second archive follows the first: these are {} whole archives, as in a "
                    ".distcp shard of torch.distributed.checkpoint, or when torch.save writes to "
                    "one open file several times",
                    before + 1),
        {directory.start},
        fmt::format("load a shard by its folder, with torch.distributed.checkpoint; otherwise "
                    "`tail -c +{}` gives the last archive, and `head -c {}` the others",
                    directory.start + 1, directory.start));
  }
  // After an earlier header, the true checkpoint may be that one, with this archive in a tensor.
  const std::string leading = file->read(0, std::min(directory.start, zip::kMax16));
  if (leading.find(zip::kLocalHeader) != std::string::npos) {
    throw Error::invalid(
        "zip.directory",
        "a second archive starts here, as when a download is appended to its first try",
        {directory.start}, fmt::format("`tail -c +{}` gives that one alone", directory.start + 1));
  }
  log.repair({"file.kind",
              fmt::format("{} leading bytes come before the ZIP archive", directory.start),
              {.offset = 0}});
}

void judge_trailing_bytes(const Blob& file, const zip::Directory& directory, RepairLog& log) {
  try {
    zip::check_trailing_bytes(file, directory, log.findings);
  } catch (const Error& too_many) {
    log.repair(too_many.finding());
  }
}

// Some ZIP tools offer bzip2, which torch.load cannot undo.
void undo_bzip2(const BlobPtr& archive, const std::vector<zip::CentralEntry>& entries,
                Members& members, const std::shared_ptr<Scratch>& scratch, RepairLog& log) {
  bool noted = false;
  uint64_t total = 0;
  for (size_t i = 0; i < entries.size(); ++i) {
    Record& member = members[i];
    if (entries[i].method != kBzip2 || (member.flags & zip::kEncrypted) != 0) continue;
    if (!std::exchange(noted, true)) {
      log.repair({"zip.method",
                  "record " + repr(member.name) + " is compressed with bzip2",
                  {member.header_offset}});
    }
    if (member.fault->rule != "zip.method") continue;  // Its data is not where it should be.
    check_inflated(entries[i].size, archive->size());
    check_inflated(total += entries[i].size, archive->size());
    const zip::SizeClaim claim{entries[i].size, member.name, member.data_offset};
    BlobPtr stored = slice_blob(archive, member.data_offset, entries[i].stored_size);
    member.data = checked_blob(bunzipped_blob(std::move(stored), claim, scratch),
                               {member.crc, member.name, member.data_offset});
    member.fault = nullptr;
  }
}

}  // namespace

Members zip_members(const BlobPtr& file, const std::shared_ptr<Scratch>& scratch, RepairLog& log) {
  const auto directory = zip::find_directory(*file);
  if (!directory) return salvage_zip_members(file, log);
  judge_leading_bytes(file, *directory, log);
  judge_trailing_bytes(*file, *directory, log);
  const BlobPtr archive = slice_blob(file, directory->start, file->size() - directory->start);
  const std::vector<zip::CentralEntry> entries = zip::read_directory(*archive, *directory);
  Members members = zip::read_records(archive, entries, scratch, log.findings);
  undo_bzip2(archive, entries, members, scratch, log);
  return members;
}

}  // namespace ptspec
