#include "conformance/check/remarks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "reference/support/text.h"

namespace ptspec::rules {
namespace {

constexpr std::string_view kFetchAgain = "the file is damaged, so download or save it again";

// Each of these rules has only one fault that makes a file invalid and has no advice of its own.
constexpr std::pair<std::string_view, std::string_view> kAdviceOnFaults[] = {
    {"record.byteorder", "the record must be exactly `little` or `big`; correct the writer"},
    {"record.pickle", "the archive has lost a record or is not a checkpoint, so get another copy"},
    {"record.version", "if the file is not from a newer torch, set the record to 3"},
    {"storage.one-dtype", "clone one of the tensors before saving"},
    {"storage.record", "the archive has lost a record, so get another copy"},
    {"storage.size", "data is missing, so get another copy, or correct the writer"},
    {"zip.method",
     "unpack the archive with the tool that made it, and give the folder to `ptspec rewrite`"},
};

// The load checks the pickle's CRC before it looks inside.
bool pickle_is_as_written(const LoadReport& report) {
  const Record* pickle = report.archive ? report.archive->find("data.pkl") : nullptr;
  return pickle != nullptr && pickle->crc != 0;
}

std::string_view advice_on_fault(std::string_view rule, const LoadReport& report) {
  for (const auto& [name, advice] : kAdviceOnFaults) {
    if (name == rule) return advice;
  }
  if (rule.starts_with("zip.") || rule.starts_with("file.")) return kFetchAgain;
  if (pickle_is_as_written(report)) {
    return "the pickle's CRC is right, so it was written this way: its writer is at fault or newer "
           "than torch 2.14; save the "
           "checkpoint again with torch.save";
  }
  return "the file is damaged or its writer is at fault, and it has no checksum to tell which; get "
         "another copy, or save it again";
}

Remark under(const Clause& clause, Finding finding) {
  return {std::move(finding), clause.level, clause.subject};
}

Remark for_writers(const char* rule, Finding finding) {
  finding.rule = rule;
  return {std::move(finding), Level::Should, Subject::Writer};
}

std::string list_globals(const std::vector<std::string>& names) {
  constexpr size_t kListed = 20;
  if (names.size() == 1) return "global " + repr(names[0], 200) + " is not allowed";
  std::vector<std::string> listed;
  for (size_t i = 0; i < std::min(names.size(), kListed); ++i)
    listed.push_back(repr(names[i], 200));
  if (names.size() > kListed) listed.push_back(fmt::format("and {} more", names.size() - kListed));
  return fmt::format("{} globals are not allowed: {}", names.size(), fmt::join(listed, ", "));
}

Remark remark_on_globals(const Prediction& prediction) {
  const bool enough = prediction.loads_if_allowed;
  Remark remark =
      for_writers("weights-only.globals",
                  {"",
                   list_globals(prediction.allow),
                   {prediction.first_global_offset},
                   enough ? "list what you trust with torch.serialization.add_safe_globals. "
                            "Allowing a global lets the file call it, with any arguments"
                          : "allowing globals is not enough for this file; see the next finding"});
  remark.offers_allowing = enough;
  return remark;
}

}  // namespace

Remark remark_on_fault(Finding fault, const LoadReport& report) {
  const Rule* rule = find(fault.rule);
  if (rule == nullptr) return {std::move(fault)};
  if (fault.advice.empty()) fault.advice = advice_on_fault(fault.rule, report);
  return under(rule->clauses.front(), std::move(fault));
}

Remark remark_on_flaw(Finding flaw) {
  const Rule* rule = find(flaw.rule);
  if (rule == nullptr) return {std::move(flaw)};
  if (flaw.advice.empty() && flaw.rule == "storage.one-dtype") {
    flaw.advice = "clone one of the tensors before saving";
  } else if (flaw.advice.empty()) {
    flaw.advice = "`ptspec rewrite` writes the file as torch does";
    flaw.rewrite_with = "";
  }
  const Clause& clause = rule->clause_for_writers();
  // The rules for a ZIP directory ask only that it is right, not that nothing follows it.
  if (clause.subject == Subject::Reader || flaw.rule == "zip.directory")
    return remark_on_departure(std::move(flaw));
  return under(clause, std::move(flaw));
}

Remark remark_on_departure(Finding departure) {
  if (departure.advice.empty()) {
    departure.advice =
        "no value depends on this; to get exactly torch's bytes, use `ptspec rewrite`";
    departure.rewrite_with = "";
  }
  return {std::move(departure), Level::Must, Subject::CanonicalWriter};
}

void add_remarks_on_loading(const Prediction& prediction, std::vector<Remark>& remarks) {
  if (!prediction.allow.empty()) remarks.push_back(remark_on_globals(prediction));
  if (prediction.failure) remarks.push_back(for_writers("torch-load.fails", *prediction.failure));
  for (const Finding& obstacle : prediction.obstacles) {
    const bool has_rule = obstacle.rule.starts_with("weights-only.");
    remarks.push_back(for_writers(has_rule ? obstacle.rule.c_str() : "torch-load.fails", obstacle));
  }
  if (prediction.wrong_values) {
    remarks.push_back(for_writers("torch-load.wrong-values", *prediction.wrong_values));
  }
}

}  // namespace ptspec::rules
