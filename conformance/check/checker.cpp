#include "conformance/check/checker.h"

#include <utility>

#include "conformance/check/departures.h"
#include "conformance/check/doubts.h"
#include "conformance/check/mappable.h"
#include "conformance/check/rewrite.h"
#include "conformance/check/rewrite_advice.h"
#include "conformance/check/weights_only/torch_load.h"
#include "conformance/trace/locate.h"
#include "reference/load.h"
#include "reference/save.h"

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

void add_departures(const Blob& file, const LoadReport& report, Judgement& judgement) {
  std::vector<Finding> findings(judgement.findings.begin(), judgement.findings.end());
  find_departures(*judgement.checkpoint, file, report, findings);
  for (size_t i = judgement.findings.size(); i < findings.size(); ++i) {
    judgement.findings.push_back(remark_on_departure(std::move(findings[i])));
  }
}

// A save streams each storage, which checks its CRC on the way.
void judge_bytes(const Blob& file, const LoadReport& report, Judgement& judgement) {
  const Checkpoint& checkpoint = *judgement.checkpoint;
  try {
    judgement.canonical = trace::saves_as(checkpoint, file, archive_of(report));
    if (!judgement.canonical) add_departures(file, report, judgement);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::Unsaveable) throw;
    judgement.unsaveable = error.finding();
    Finding finding = error.finding();
    finding.message.insert(0, "torch.save cannot have written this: ");
    finding.advice = "the file can be read as it is; only its writer can change this";
    judgement.findings.push_back(remark_on_departure(std::move(finding)));
  }
  if (auto repeat = repeated_key(checkpoint)) {
    judgement.canonical = false;
    judgement.findings.push_back(remark_on_departure(std::move(*repeat)));
  }
  verify_storages(checkpoint);
}

// No value depends on a record that the load did not read.
void note_damage_elsewhere(const Archive& archive, std::vector<Remark>& findings) {
  const std::optional<Error> fault = fault_in([&] {
    for (const Record& record : archive.records()) record.data->verify();
  });
  if (!fault) return;
  Finding finding = fault->finding();
  finding.advice = "no value depends on this record, and `ptspec rewrite` does not copy it";
  finding.rewrite_with = "";
  findings.push_back(remark_on_flaw(std::move(finding)));
}

void judge_loaded(const Blob& file, const LoadReport& report, Judgement& judgement) {
  if (auto doubt = misread_byte_order(*judgement.checkpoint, report)) {
    judgement.values_in_doubt = true;
    judgement.findings.push_back(remark_on_flaw(std::move(*doubt)));
  }
  judge_bytes(file, report, judgement);
  if (report.archive && !judgement.canonical) {
    note_damage_elsewhere(*report.archive, judgement.findings);
  }
  judgement.valid = true;
  judgement.why_not_mmap = why_not_mappable(*judgement.checkpoint, report);
  judgement.mmap = judgement.why_not_mmap.empty();
}

Prediction predict(const BlobPtr& file, std::string_view name, const LoadReport& report,
                   const Judgement& judgement) {
  const bool is_sure = judgement.canonical && judgement.findings.empty() && !report.drops_values &&
                       is_ordinary(*judgement.checkpoint, name);
  return is_sure ? Prediction{.loads_if_allowed = true} : weights_only::predict(file, name);
}

void add_prediction(Prediction prediction, Judgement& judgement) {
  judgement.why_not_weights_only = prediction.refusal;
  judgement.weights_only = !prediction.refusal;
  if (judgement.valid) {
    add_remarks_on_loading(prediction, judgement.findings);
    // A refusal that allowing would cure is not the one to tell, if the load fails in any case.
    if (prediction.failure) judgement.why_not_weights_only = prediction.failure;
  } else if (prediction.failure) {
    judgement.why_not_weights_only = judgement.findings.front();
  }
  judgement.torch_load = std::move(prediction);
}

// Leaves the checkpoint with the profile that it had.
void try_rewrite(Checkpoint& checkpoint, const LoadReport& report, std::string_view settings,
                 bool with_save) {
  Profile profile = profile_for_rewrite(checkpoint, report, settings);
  if (!with_save) return;
  std::swap(checkpoint.profile, profile);
  NullSink nowhere;
  const std::optional<Error> fault = fault_in([&] { save(checkpoint, nowhere); });
  std::swap(checkpoint.profile, profile);
  if (fault) throw Error(*fault);
}

template <class Input>
void try_repair(const Input& input, std::string_view settings, bool with_save) {
  LoadReport report;
  Checkpoint checkpoint = load(input, {.repair = Repair::Yes, .report = &report});
  try_rewrite(checkpoint, report, settings, with_save);
}

void review_advice(const BlobPtr& file, const LoadReport& report, Judgement& judgement) {
  const bool is_small = file->size() <= kLargestTrial;
  withdraw_futile_advice(judgement.findings, [&](std::string_view settings) {
    if (!judgement.valid) {
      if (is_small) try_repair(file, settings, true);
      return;
    }
    // judge_bytes() has already saved it with its own profile.
    if (settings.empty() && judgement.unsaveable)
      throw Error(Error::Kind::Unsaveable, *judgement.unsaveable);
    try_rewrite(judgement.checkpoint.value(), report, settings, is_small && !settings.empty());
  });
}

Judgement judge_unread(const Finding& fault) {
  return {.findings = {remark_on_fault(fault)},
          .why_not_mmap = kNotValid,
          .why_not_weights_only = fault};
}

}  // namespace

Judgement check(const BlobPtr& file, std::string_view name) {
  LoadReport report;
  Judgement judgement{.why_not_mmap = kNotValid};
  auto fault = fault_in([&] { judgement.checkpoint = load(file, {.report = &report}); });
  if (fault && fault->kind() == Error::Kind::Limit) return judge_unread(fault->finding());
  for (const Finding& flaw : report.findings) judgement.findings.push_back(remark_on_flaw(flaw));

  if (!fault) fault = fault_in([&] { judge_loaded(*file, report, judgement); });
  if (fault) {
    if (fault->kind() == Error::Kind::Limit) return judge_unread(fault->finding());
    judgement.canonical = false;
    judgement.findings.resize(report.findings.size());
    // What would fix these in a sound file does nothing for this one.
    for (Remark& flaw : judgement.findings) flaw.advice.clear();
    judgement.findings.insert(judgement.findings.begin(),
                              remark_on_fault(fault->finding(), report));
  }
  add_prediction(predict(file, name, report, judgement), judgement);
  review_advice(file, report, judgement);
  return judgement;
}

Judgement check(const std::filesystem::path& path, const ReadWatcher& on_read) {
  return about_file(path.string(), [&] {
    BlobPtr file;
    const auto fault = fault_in([&] { file = open_checkpoint_file(path, on_read); });
    if (!fault) return check(file, path.string());
    Judgement judgement = judge_unread(fault->finding());  // A folder, of any size.
    withdraw_futile_advice(judgement.findings,
                           [&](std::string_view settings) { try_repair(path, settings, false); });
    return judgement;
  });
}

std::optional<Finding> weights_only_refusal(const BlobPtr& file) {
  return weights_only::predict(file).refusal;
}

}  // namespace ptspec::rules
