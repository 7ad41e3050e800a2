#include "conformance/rules/checker.h"

#include <utility>

#include "conformance/rules/departures.h"
#include "conformance/rules/mappable.h"
#include "conformance/rules/same_bytes.h"
#include "conformance/rules/weights_only/torch_load.h"
#include "reference/container/file.h"
#include "reference/load.h"
#include "reference/object/walk.h"
#include "reference/torch/dtype.h"

namespace ptspec::rules {
namespace {

// To be called in the handler of `error`.
void rethrow_unless_fault_of_file(const Error& error) {
  if (error.kind() == Error::Kind::Io || error.kind() == Error::Kind::Usage) throw;
}

const Archive* archive_of(const LoadReport& report) {
  return report.archive ? &*report.archive : nullptr;
}

// A save streams each storage, which checks its CRC on the way.
void judge_bytes(const Blob& file, const LoadReport& report, Judgement& judgement) {
  const Checkpoint& checkpoint = *judgement.checkpoint;
  try {
    judgement.canonical = saves_as(checkpoint, file, archive_of(report));
    if (!judgement.canonical) find_departures(checkpoint, file, report, judgement.findings);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::Unsaveable) throw;
    Finding finding = error.finding();
    finding.message.insert(0, "torch.save cannot have written this: ");
    judgement.findings.push_back(std::move(finding));
  }
  verify_storages(checkpoint);
}

// A big-endian machine writes these big-endian too, but the load leaves them as they are.
void note_unswapped(const Checkpoint& checkpoint, std::vector<Finding>& findings) {
  for (Ref ref{0}; ref.id < checkpoint.graph.size(); ++ref.id) {
    const auto* tensor = checkpoint.graph.get_if<Tensor>(ref);
    if (tensor == nullptr) continue;
    const DTypeInfo& facts = info(tensor->dtype);
    if (facts.route != Route::V3 || facts.itemsize == 1) continue;
    return findings.push_back(
        {"record.byteorder",
         "the file is big-endian, but an untyped storage is never swapped, so this " +
             std::string(facts.name) + " tensor may not have the values that were saved",
         {.path = path_to(checkpoint.graph, checkpoint.root, ref)}});
  }
}

// No value depends on a record that the load did not read.
void note_damage_elsewhere(const Archive& archive, std::vector<Finding>& findings) {
  try {
    for (const Record& record : archive.records()) record.data->verify();
  } catch (const Error& error) {
    rethrow_unless_fault_of_file(error);
    findings.push_back(error.finding());
  }
}

// Gives false if the file is past a limit.
bool judge_validity(const BlobPtr& file, LoadReport& report, Judgement& judgement) {
  try {
    judgement.checkpoint = load(file, {.report = &report});
    judgement.findings = report.findings;
    if (report.big_endian) note_unswapped(*judgement.checkpoint, judgement.findings);
    judge_bytes(*file, report, judgement);
    judgement.valid = true;
  } catch (const Error& error) {
    rethrow_unless_fault_of_file(error);
    judgement.canonical = false;
    judgement.findings = report.findings;
    judgement.findings.insert(judgement.findings.begin(), error.finding());
    return error.kind() != Error::Kind::Limit;
  }
  if (report.archive && !judgement.canonical) {
    note_damage_elsewhere(*report.archive, judgement.findings);
  }
  return true;
}

Judgement judge_invalid(const Finding& fault) {
  return {
      .findings = {fault}, .why_not_mmap = "the file is not valid", .why_not_weights_only = fault};
}

}  // namespace

Judgement check(const BlobPtr& file) {
  LoadReport report;
  Judgement judgement;
  if (!judge_validity(file, report, judgement)) return judge_invalid(judgement.findings.front());
  judgement.why_not_mmap =
      judgement.valid ? why_not_mappable(*judgement.checkpoint, report) : "the file is not valid";
  judgement.mmap = judgement.why_not_mmap.empty();
  judgement.why_not_weights_only = weights_only::refusal(file, archive_of(report));
  judgement.weights_only = !judgement.why_not_weights_only;
  return judgement;
}

Judgement check(const std::filesystem::path& path) {
  try {
    // An unzipped checkpoint is a fault to report. Only open_input knows one when it sees it.
    std::error_code reported_by_open;
    if (std::filesystem::is_directory(path, reported_by_open)) open_input(path, Repair::No);
    return check(open_file(path));
  } catch (Error& error) {
    error.set_file(path.string());
    rethrow_unless_fault_of_file(error);
    return judge_invalid(error.finding());
  }
}

std::optional<Finding> weights_only_refusal(const BlobPtr& file) {
  return weights_only::refusal(file, nullptr);
}

}  // namespace ptspec::rules
