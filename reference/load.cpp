#include "reference/load.h"

#include <utility>

#include "reference/format/legacy_checkpoint.h"
#include "reference/format/signature.h"
#include "reference/format/zip_checkpoint.h"
#include "reference/io/file.h"
#include "reference/io/folder.h"
#include "reference/io/spool.h"
#include "reference/io/stack.h"
#include "reference/repair/records.h"
#include "reference/repair/unwrap.h"
#include "reference/zip/reader.h"

namespace ptspec {
namespace {

// The whole way of a sound file. All that follows it here is about the others.
Checkpoint load_as_torch_does(const BlobPtr& file, bool read_storages, LoadReport& report) {
  if (!is_zipfile(*file)) return load_legacy(file, report);
  report.archive = zip::open_archive(file, make_spool(), report.findings);
  Checkpoint checkpoint = load_zip(report, read_storages);
  refuse_if_more_than_a_checkpoint(report);
  return checkpoint;
}

// Throws if the container has a fault that is not to be repaired.
Input repaired(Input input, Repair repair) {
  RepairLog log{repair, std::move(input.findings)};
  if (input.archive) repair_small_records(*input.archive, log);
  input.findings = std::move(log.findings);
  return input;
}

Checkpoint load_repaired(Input input, LoadReport& report) {
  report.archive = std::move(input.archive);
  report.findings = std::move(input.findings);
  if (!report.archive) return load_legacy(input.legacy, report);
  Checkpoint checkpoint = load_zip(report, /*read_storages=*/true);
  note_dropped_records(report);
  return checkpoint;
}

// "The magic number is wrong" does not help someone who has a web page in place of a checkpoint.
void throw_if_container_is_at_fault(const BlobPtr& file, LoadReport& report) {
  LoadReport so_far = std::exchange(report, {});
  Input input = open_input(file, Repair::No);
  report = std::move(so_far);
  repaired(std::move(input), Repair::No);
}

Checkpoint load_file(const BlobPtr& file, const LoadOptions& options, LoadReport& report) {
  const Repair repair = options.repair;
  try {
    if (repair == Repair::No) return load_as_torch_does(file, options.read_storages, report);
    return load_repaired(repaired(open_input(file, repair), repair), report);
  } catch (Error& error) {
    if (repair == Repair::No && error.blames_input()) throw_if_container_is_at_fault(file, report);
    advise_on_joined_files(error, *file);
    throw;
  }
}

// Stands for the size of a file that was unzipped.
uint64_t record_bytes(const Input& folder) {
  uint64_t bytes = 0;
  if (folder.archive) {
    for (const Record& record : folder.archive->records()) bytes += record.data->size();
  }
  return bytes;
}

bool is_folder(const std::filesystem::path& path) {
  std::error_code reported_by_open;
  return std::filesystem::is_directory(path, reported_by_open);
}

}  // namespace

Checkpoint load(const std::filesystem::path& path, const LoadOptions& options) {
  guard_stack();
  return about_file(path.string(), [&] {
    if (!is_folder(path)) return load(open_file(path, options.on_read), options);
    LoadReport unwanted;
    LoadReport& report = options.report != nullptr ? *options.report : unwanted;
    report = {};
    Input input = repaired(open_input(path, options.repair), options.repair);
    report.file_bytes = record_bytes(input);
    return load_repaired(std::move(input), report);
  });
}

Checkpoint load(const BlobPtr& file, const LoadOptions& options) {
  guard_stack();
  LoadReport unwanted;
  LoadReport& report = options.report != nullptr ? *options.report : unwanted;
  report = {};
  report.file_bytes = file->size();
  Checkpoint checkpoint = load_file(file, options, report);
  advise_on_joined_files(report);
  return checkpoint;
}

void verify_storages(const Checkpoint& checkpoint) {
  for (Ref ref{0}; ref.id < checkpoint.graph.size(); ++ref.id) {
    if (const auto* storage = checkpoint.graph.get_if<Storage>(ref)) storage->data->verify();
  }
}

Input open_input(const std::filesystem::path& path, Repair repair) {
  return about_file(path.string(), [&] {
    if (!is_folder(path)) return open_input(open_file(path), repair);
    const std::filesystem::path folder = find_unzipped(path);
    return unwrap_folder([&] { return folder_members(folder); }, repair);
  });
}

Input open_input(const BlobPtr& file, Repair repair) {
  return unwrap_file(file, repair, make_spool);
}

BlobPtr open_checkpoint_file(const std::filesystem::path& path, const ReadWatcher& on_read) {
  if (is_folder(path)) open_input(path, Repair::No);
  return open_file(path, on_read);
}

}  // namespace ptspec
