#include "conformance/check/checker.h"

#include <future>
#include <utility>

#include "conformance/check/departures.h"
#include "conformance/check/mappable.h"
#include "conformance/check/weights_only/torch_load.h"
#include "conformance/trace/locate.h"
#include "reference/load.h"
#include "reference/object/walk.h"
#include "reference/support/limits.h"
#include "reference/torch/dtype.h"

namespace ptspec::rules {
namespace {

constexpr const char* kNotValid = "the file is not valid";

// What `step` finds wrong with the file. An error that is not the file's fault passes through.
template <class Step>
std::optional<Error> fault_in(const Step& step) {
  try {
    step();
    return std::nullopt;
  } catch (const Error& error) {
    if (!error.blames_input()) throw;
    return error;
  }
}

const Archive* archive_of(const LoadReport& report) {
  return report.archive ? &*report.archive : nullptr;
}

// A save streams each storage, which checks its CRC on the way.
void judge_bytes(const Blob& file, const LoadReport& report, Judgement& judgement) {
  const Checkpoint& checkpoint = *judgement.checkpoint;
  try {
    judgement.canonical = trace::saves_as(checkpoint, file, archive_of(report));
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
  const std::optional<Error> fault = fault_in([&] {
    for (const Record& record : archive.records()) record.data->verify();
  });
  if (fault) findings.push_back(fault->finding());
}

void judge_loaded(const Blob& file, const LoadReport& report, Judgement& judgement) {
  judgement.findings = report.findings;
  if (report.big_endian) note_unswapped(*judgement.checkpoint, judgement.findings);
  judge_bytes(file, report, judgement);
  if (report.archive && !judgement.canonical) {
    note_damage_elsewhere(*report.archive, judgement.findings);
  }
  judgement.valid = true;
  judgement.why_not_mmap = why_not_mappable(*judgement.checkpoint, report);
  judgement.mmap = judgement.why_not_mmap.empty();
}

// It shares only the file with the rest of the check, so a long pickle gets a thread for it.
std::future<std::optional<Finding>> start_weights_only(const BlobPtr& file,
                                                       const LoadReport& report) {
  const bool is_long = report.pickle && report.pickle->size() > limits::kMiB;
  const auto how = is_long ? std::launch::async | std::launch::deferred : std::launch::deferred;
  return std::async(how, [&] { return weights_only::refusal(file, archive_of(report)); });
}

Judgement judge_invalid(const Finding& fault) {
  return {.findings = {fault}, .why_not_mmap = kNotValid, .why_not_weights_only = fault};
}

bool is_limit(const std::optional<Error>& fault) {
  return fault && fault->kind() == Error::Kind::Limit;
}

}  // namespace

Judgement check(const BlobPtr& file) {
  LoadReport report;
  Judgement judgement{.why_not_mmap = kNotValid};
  auto fault = fault_in([&] { judgement.checkpoint = load(file, {.report = &report}); });
  if (is_limit(fault)) return judge_invalid(fault->finding());

  auto refusal = start_weights_only(file, report);
  if (!fault) fault = fault_in([&] { judge_loaded(*file, report, judgement); });
  if (is_limit(fault)) return judge_invalid(fault->finding());
  if (fault) {
    judgement.canonical = false;
    judgement.findings = report.findings;
    judgement.findings.insert(judgement.findings.begin(), fault->finding());
  }
  judgement.why_not_weights_only = refusal.get();
  judgement.weights_only = !judgement.why_not_weights_only;
  return judgement;
}

Judgement check(const std::filesystem::path& path, const ReadWatcher& on_read) {
  return about_file(path.string(), [&] {
    BlobPtr file;
    const auto fault = fault_in([&] { file = open_checkpoint_file(path, on_read); });
    return fault ? judge_invalid(fault->finding()) : check(file);
  });
}

std::optional<Finding> weights_only_refusal(const BlobPtr& file) {
  return weights_only::refusal(file, nullptr);
}

}  // namespace ptspec::rules
