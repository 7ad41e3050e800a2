#include "reference/repair/records.h"

#include <fmt/format.h>

#include <utility>

#include "reference/format/signature.h"
#include "reference/format/small_records.h"
#include "reference/repair/identify.h"

namespace ptspec {

void repair_small_records(Archive& archive, RepairLog& log) {
  if (archive.find("data.pkl") == nullptr) return;  // Beside that, these are trifles.
  const std::optional<Finding> no_version = missing_version(archive);
  const std::optional<Finding> bad_alignment = malformed_alignment(archive);
  if (!no_version && !bad_alignment) return;
  std::vector<Record> records = archive.records();
  if (no_version) {
    log.repair(*no_version);
    records.push_back({.name = "version", .data = memory_blob("3\n")});
  }
  if (bad_alignment) {
    log.repair(*bad_alignment);
    for (Record& record : records) {
      if (same_record_name(record.name, ".storage_alignment")) record.data = memory_blob("64");
    }
  }
  archive = Archive(archive.prefix(), std::move(records));
}

void refuse_if_more_than_a_checkpoint(const LoadReport& report) {
  Members unused;
  for (const size_t index : report.unused_records) {
    unused.push_back({report.archive->prefix() + '/' + report.archive->records()[index].name});
  }
  refuse_other_torch_archive(unused, FileFormat::Zip);
}

void note_dropped_records(LoadReport& report) {
  std::vector<const Record*> dropped;
  dropped.reserve(report.unused_records.size());
  for (const size_t index : report.unused_records) {
    dropped.push_back(&report.archive->records()[index]);
  }
  if (dropped.empty()) return;
  report.findings.push_back({"record.extra",
                             records_are(dropped) + " no part of the checkpoint, and left out",
                             {dropped.front()->header_offset}});
}

void advise_on_joined_files(LoadReport& report) {
  for (Finding& finding : report.findings) {
    if (!report.next_checkpoint || finding.place.offset != report.next_checkpoint) continue;
    finding.advice = fmt::format("`head -c {}` gives the first, and `tail -c +{}` the rest",
                                 *report.next_checkpoint, *report.next_checkpoint + 1);
  }
}

void advise_on_joined_files(Error& error, const Blob& file) {
  const uint64_t offset = error.finding().place.offset.value_or(0);
  if (error.finding().rule != "file.complete" || offset == 0 || !is_legacy_file(file, offset))
    return;
  error.set_advice(fmt::format("`tail -c +{}` gives the whole copy", offset + 1));
}

}  // namespace ptspec
