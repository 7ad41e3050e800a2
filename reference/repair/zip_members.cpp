#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "reference/repair/libzip_archive.h"
#include "reference/repair/members.h"
#include "reference/support/text.h"
#include "reference/zip/crc.h"
#include "reference/zip/directory.h"
#include "reference/zip/headers.h"

namespace ptspec {
namespace {

constexpr uint16_t kMethodStored = 0;
constexpr uint16_t kMethodDeflate = 8;
constexpr uint16_t kMethodBzip2 = 12;

void judge_surroundings(const Blob& file, const zip::Directory& directory, RepairLog& log) {
  // After an earlier header, the true checkpoint may be that one, with this archive in a tensor.
  const std::string leading = file.read(0, std::min(directory.start, zip::kMax16));
  if (leading.find(zip::kLocalHeader) != std::string::npos) {
    throw Error::invalid(
        "zip.directory",
        fmt::format("a second archive starts here, as when two files are joined or a download "
                    "is appended to its first try; `tail -c +{}` gives that one alone",
                    directory.start + 1),
        {.offset = directory.start});
  }
  if (directory.start > 0) {
    log.repair({"file.kind",
                fmt::format("{} leading bytes come before the ZIP archive", directory.start),
                {.offset = 0}});
  }
  const uint64_t trailing = file.size() - directory.end;
  if (trailing == 0) return;
  Finding finding{"zip.directory",
                  fmt::format("{} trailing bytes follow the end of the archive", trailing),
                  {.offset = directory.end}};
  // Readers look for the end record only as far back as the longest comment could put it.
  if (trailing > zip::kMax16) return log.repair(std::move(finding));
  finding.message += "; `ptspec rewrite` drops them";
  log.note(std::move(finding));
}

void judge_method(const LibzipArchive::Entry& entry, const Place& place, RepairLog& log,
                  bool& told) {
  const auto record = [&] { return "record " + repr(entry.name); };
  if (entry.encrypted) {
    throw Error::invalid("zip.method",
                         record() + " is encrypted; unzip the archive with its password", place);
  }
  if (entry.method == kMethodBzip2) {
    if (std::exchange(told, true)) return;
    log.repair({"zip.method", record() + " is compressed with bzip2", place});
  } else if (entry.method != kMethodStored && entry.method != kMethodDeflate) {
    throw Error::invalid(
        "zip.method",
        fmt::format("{} is compressed with method {}, and torch.load knows only deflate; unzip "
                    "the archive, then give the folder to `ptspec rewrite`",
                    record(), entry.method),
        place);
  } else if (entry.method == kMethodStored && entry.size != entry.stored_size) {
    throw Error::invalid("zip.directory",
                         fmt::format("{} is not compressed, yet has two sizes, {} and {}: the "
                                     "archive is damaged, so fetch or save it again",
                                     record(), entry.size, entry.stored_size),
                         place);
  }
}

Error ambiguous_directory() {
  return Error::invalid("zip.directory",
                        "the end records lead to two different central directories, so readers "
                        "would disagree; fetch or save the file again");
}

Record member_at(zip::Extent extent, BlobPtr data, bool compressed) {
  data = checked_blob(std::move(data), {extent.crc, extent.name, extent.data_offset});
  return {std::move(extent.name), std::move(data),   extent.crc, compressed,
          extent.header_offset,   extent.data_offset};
}

// libzip would spend more on each record than the rest of opening does, and find nothing new.
Members plain_members(const BlobPtr& archive, std::vector<zip::Extent> extents, RepairLog& log) {
  Members members;
  members.reserve(extents.size());
  uint64_t bytes = 0;  // Records may overlap.
  for (zip::Extent& extent : extents) {
    log.check_inflated(bytes += extent.stored_size);
    BlobPtr data = slice_blob(archive, extent.data_offset, extent.stored_size);
    members.push_back(member_at(std::move(extent), std::move(data), false));
  }
  return members;
}

Members libzip_members(const BlobPtr& archive, std::vector<zip::Extent> extents, RepairLog& log) {
  const LibzipArchive libzip(archive);
  if (libzip.count() != extents.size()) throw ambiguous_directory();
  Members members;
  members.reserve(extents.size());
  uint64_t inflated = 0;
  bool told_of_method = false;
  for (zip::Extent& extent : extents) {
    const LibzipArchive::Entry entry = libzip.entry(members.size());
    if (entry.stored_size != extent.stored_size) throw ambiguous_directory();
    judge_method(entry, {.offset = extent.header_offset}, log, told_of_method);
    log.check_inflated(entry.size);  // Alone first, so that the sum cannot wrap.
    log.check_inflated(inflated += entry.size);

    const bool compressed = entry.method != kMethodStored;
    BlobPtr data = compressed ? libzip.inflate(members.size(), extent.data_offset)
                              : slice_blob(archive, extent.data_offset, entry.size);
    extent.name = entry.name;
    extent.crc = entry.crc;
    members.push_back(member_at(std::move(extent), std::move(data), compressed));
  }
  return members;
}

}  // namespace

Members zip_members(const BlobPtr& file, RepairLog& log) {
  const auto directory = zip::find_directory(*file);
  if (!directory) return salvage_zip_members(file, log);
  judge_surroundings(*file, *directory, log);
  const BlobPtr archive = slice_blob(file, directory->start, directory->end - directory->start);
  std::vector<zip::Extent> extents = zip::scan_extents(*archive, *directory, log);
  const bool plain = directory->plain && std::ranges::all_of(extents, &zip::Extent::plain);
  Members members = (plain ? plain_members : libzip_members)(archive, std::move(extents), log);
  const auto in_file_order = [](const Record& a, const Record& b) {
    return a.header_offset < b.header_offset;
  };
  if (!std::is_sorted(members.begin(), members.end(), in_file_order)) {
    std::stable_sort(members.begin(), members.end(), in_file_order);
  }
  return members;
}

}  // namespace ptspec
