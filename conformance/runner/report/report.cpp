#include "conformance/runner/report/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "conformance/check/rules.h"
#include "conformance/runner/adapter/lines.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

constexpr size_t kMessageLines = 12;
constexpr size_t kTensorsShown = 3;
// Fewer files that all fail alike may share a fault by chance.
constexpr size_t kEnoughToBlameTheAdapter = 10;

// The case's own rules are about reading, so a writer is told only of the one that it broke.
std::string writers_rule(const Outcome& outcome) {
  const rules::Rule* rule = rules::find(outcome.rule);
  if (rule == nullptr) return "";
  const bool canonical = outcome.level == Level::Loads;
  const rules::Clause& clause =
      rule->clause_for(canonical ? rules::Subject::CanonicalWriter : rules::Subject::Writer);
  return clause.subject == rules::Subject::Reader ? rule->name
                                                  : rule->name + '\n' + clause.statement;
}

// Empty if it has none, or only a loose one.
std::string rule_of_diagnosis(const Outcome& outcome) {
  return outcome.mistakes.empty() || outcome.mistakes[0].fit == Fit::Loose
             ? ""
             : outcome.mistakes[0].rule;
}

std::string readers_rule(const Result& result) {
  std::vector<std::string> names = result.item.rules;
  if (const std::string diagnosed = rule_of_diagnosis(result.outcome); !diagnosed.empty()) {
    std::erase(names, diagnosed);
    names.insert(names.begin(), diagnosed);
  }
  if (names.empty()) return "";
  std::string text = fmt::format("{}", fmt::join(names, ", "));
  if (const rules::Rule* rule = rules::find(names[0]))
    text += '\n' + rule->clause_for(rules::Subject::Reader).statement;
  return text;
}

// What a case catches is its author's guess at why a reader would fail it. The guess is borne out
// when the answer shows a mistake against the very rule that the case is about.
bool is_what_it_catches(const Result& result) {
  const std::vector<Mistake>& mistakes = result.outcome.mistakes;
  return !mistakes.empty() && mistakes[0].fit == Fit::Close && !result.item.rules.empty() &&
         result.item.rules[0] == mistakes[0].rule;
}

// Every tensor of a user's file; of a case that comes with its Python, a few are enough.
std::string findings_of(const Result& result) {
  const Outcome& outcome = result.outcome;
  if (outcome.detail == result.item.fault) return "";
  if (outcome.tensors.size() < 2) return outcome.detail;
  const size_t shown =
      std::min(outcome.tensors.size(), result.item.expression.empty() ? SIZE_MAX : kTensorsShown);
  std::string text;
  for (const TensorFailure& tensor : std::span(outcome.tensors).first(shown)) {
    const std::string& other = tensor.other_symptom;
    text +=
        printable(other.empty() ? tensor.detail : fmt::format("{} ({})", tensor.detail, other)) +
        '\n';
  }
  return shown == outcome.tensors.size()
             ? text
             : fmt::format("{}and {} more", text, outcome.tensors.size() - shown);
}

// Keeps both ends, since languages differ in where they put the cause.
std::string shortened(std::string message) {
  std::ranges::replace(message, '\t', ' ');
  std::vector<std::string_view> lines = lines_of(message);
  if (lines.size() > kMessageLines + 1) {
    lines.erase(lines.begin() + kMessageLines / 2 + 1, lines.end() - kMessageLines / 2);
    lines[kMessageLines / 2] = "...";
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

// One cause that takes every valid case is far more likely the adapter's than the implementation's.
std::string advice_on_silence(const Report& report) {
  std::vector<const Result*> valid;
  for (const Result& result : report.results) {
    const bool counts = result.item.expect == corpus::Expect::Valid &&
                        result.outcome.verdict != Verdict::Unsupported;
    if (counts) valid.push_back(&result);
  }
  const auto alike = [&](const Result* each) {
    return each->cause && !is_silent(each->outcome.verdict) && each->cause == valid[0]->cause;
  };
  if (valid.size() < kEnoughToBlameTheAdapter || !std::ranges::all_of(valid, alike)) return "";
  return fmt::format(
      "every valid case ends alike, so the adapter may not be starting at all; run it by hand as "
      "{} {}, which must exit with 0",
      report.command, report.role == Role::Reader ? "FILE.pt" : "DESCRIPTION.json OUT.pt");
}

// A bug may, on one file, look like a fault of the adapter. Its simplest case then does not.
bool has_apt_advice(const Report& report, const Result& result) {
  if (result.outcome.advice.empty()) return false;
  return !result.cause || std::ranges::none_of(report.results, [&](const Result& other) {
    return other.item.id == report.causes.at(*result.cause).example && other.outcome.advice.empty();
  });
}

// A pass would read as "my reader reads it".
std::string note_on_invalid_file(const Result& result) {
  const corpus::Case& item = result.item;
  if (!item.json.empty() || item.fault.empty() || item.expect != corpus::Expect::Invalid ||
      result.outcome.verdict != Verdict::Pass)
    return "";
  return printable(
      fmt::format("{} passes because the reader is right to refuse it: {}", item.id, item.fault));
}

std::string note_on_newer(const Report& report) {
  const auto failures = static_cast<size_t>(std::ranges::count_if(report.results, &Result::newer));
  const auto entries = static_cast<size_t>(std::ranges::count_if(report.stale, &StaleEntry::newer));
  const size_t faults = report.adapter_faults_are_newer ? report.adapter_faults.size() : 0;
  if (failures + entries + faults == 0) return "";
  return fmt::format(
      "the baseline is from ptspec {}, and later releases account for {} and {} of its entries. "
      "These do not fail "
      "the run unless --strict is given; --update-baseline brings the baseline up to date",
      report.baseline_release, counted(failures + faults, "failure"), entries);
}

std::string note_on_experiments(const Report& report) {
  const Experiments& spent = report.experiments;
  if (spent.runs == 0 || report.causes.empty()) return "";
  return fmt::format("{} from {} of the reader, of {} allowed{}",
                     counted(report.causes.size(), "cause"), counted(spent.runs, "more run"),
                     spent.budget,
                     spent.ran_out ? ". The runs or the time ran out, so some causes may be split "
                                     "or vague; raise --experiments"
                                   : "");
}

}  // namespace

size_t Report::count(Verdict verdict) const {
  return static_cast<size_t>(std::ranges::count_if(
      results, [&](const Result& result) { return result.outcome.verdict == verdict; }));
}

size_t Report::count_new_failures() const {
  return static_cast<size_t>(std::ranges::count_if(results, &Result::is_new_failure));
}

size_t Report::count_empty_passes() const {
  return static_cast<size_t>(std::ranges::count_if(results, &Result::empty_pass));
}

size_t Report::count_skips() const {
  return static_cast<size_t>(std::ranges::count(
      results, Symptom::Skipped, [](const Result& result) { return result.outcome.symptom; }));
}

bool Report::is_ok() const {
  return count_new_failures() == 0 && std::ranges::all_of(stale, &StaleEntry::newer) &&
         not_run == 0 && (adapter_faults.empty() || adapter_faults_are_newer);
}

std::vector<Group> group_failures(const Report& report, Known known) {
  std::vector<Group> groups;
  groups.reserve(report.causes.size());
  for (const Cause& cause : report.causes) groups.push_back({&cause});
  for (const Result& result : report.results) {
    if (result.cause && (known == Known::Include || !result.known))
      groups.at(*result.cause).results.push_back(&result);
  }
  std::erase_if(groups, [](const Group& group) { return group.results.empty(); });
  for (Group& group : groups) {
    std::ranges::stable_sort(group.results, {}, [&](const Result* result) {
      const corpus::Case& item = result->item;
      return std::tuple(!result->is_new_failure(), item.id != group.cause->example, item.tier,
                        item.features.size(), item.expression.size());
    });
  }
  std::ranges::stable_sort(groups, {}, [](const Group& group) {
    return std::pair(group.cause->verdict, -std::ssize(group.results));
  });
  return groups;
}

std::string cases_of(const Group& group) {
  std::map<Verdict, size_t> counts;
  for (const Result* result : group.results) ++counts[result->outcome.verdict];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [verdict, count] : counts)
    parts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  const std::string all = counted(group.results.size(), "case");
  return parts.size() > 1 ? fmt::format("{}: {}", all, fmt::join(parts, ", ")) : all;
}

std::vector<Fact> facts_of(const Cause& cause) {
  if (cause.passes.empty()) return {};
  return {{"passes", cause.passes}, {"fails", cause.fails}};
}

std::vector<Fact> facts_of(const Result& result, std::string_view heading) {
  const corpus::Case& item = result.item;
  const Outcome& outcome = result.outcome;
  const bool is_telling = outcome.verdict == Verdict::Crash ||
                          outcome.verdict == Verdict::Timeout || !outcome.mistakes.empty();
  const bool adds_to_heading = is_telling && !heading.starts_with(headline(outcome));
  std::vector<Fact> facts = {
      {item.fault.empty() ? "python" : "based on", std::string(trimmed(item.expression))},
      {"fault", item.fault},
      {"seen", adds_to_heading ? headline(outcome) : ""},
      {"found", findings_of(result)},
      {"level", outcome.level ? std::string(name_of(*outcome.level)) : ""},
      {"said", shortened(outcome.message)},
      {"rule", result.role == Role::Writer ? writers_rule(outcome) : readers_rule(result)},
      {"catches", is_what_it_catches(result) ? item.catches : ""},
      {"features", outcome.verdict == Verdict::Refused || outcome.verdict == Verdict::Missing
                       ? fmt::format("{}", fmt::join(item.features, ", "))
                       : ""},
      {"file", item.file.string()},
      {"rerun", result.rerun},
  };
  std::erase_if(facts, [](const Fact& fact) { return fact.text.empty(); });
  return facts;
}

std::vector<std::string> advice_on(const Report& report) {
  std::map<std::string, std::set<std::string>> cures;
  for (const Result& result : report.results) {
    if (is_failure(result.outcome.verdict) && !result.known && has_apt_advice(report, result)) {
      cures[result.outcome.summary].insert(result.outcome.advice);
    }
  }
  std::vector<std::string> advice;
  advice.reserve(cures.size() + 1);
  for (const auto& [cause, all] : cures) {
    advice.push_back(fmt::format("the adapter {}: {}", cause, fmt::join(all, "; ")));
  }
  if (std::string silence = advice_on_silence(report); !silence.empty()) {
    advice.push_back(std::move(silence));
  }
  return advice;
}

std::vector<Fact> notes_on(const Report& report) {
  std::vector<Fact> notes;
  notes.reserve(report.adapter_faults.size() + report.stale.size());
  for (const AdapterFault& fault : report.adapter_faults) {
    notes.push_back({"adapter", fault.trouble + '\n' + shortened(fault.message)});
  }
  for (const StaleEntry& entry : report.stale) {
    notes.push_back({"stale", fmt::format("the baseline lists {}, but {}", printable(entry.id),
                                          printable(entry.reason))});
  }
  if (!std::ranges::all_of(report.stale, &StaleEntry::newer))
    notes.push_back({"fix", "run all the cases with --update-baseline"});
  for (const Result& result : report.results) {
    notes.push_back({"invalid", note_on_invalid_file(result)});
  }
  notes.push_back({"newer", note_on_newer(report)});
  for (const std::string& advice : advice_on(report)) notes.push_back({"fix", printable(advice)});
  notes.push_back({"levels", levels_of(report)});
  notes.push_back({"experiments", note_on_experiments(report)});
  std::erase_if(notes, [](const Fact& note) { return note.text.empty(); });
  return notes;
}

std::string_view standing_of(const Result& result) {
  return result.known ? " (known)" : result.newer ? " (newer than the baseline)" : "";
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string summary_of(const Report& report) {
  std::string text = fmt::format("{}: {} pass", counted(report.results.size(), "case"),
                                 report.count(Verdict::Pass));
  for (size_t i = 0; i < static_cast<size_t>(Verdict::Pass); ++i) {
    const size_t count = report.count(static_cast<Verdict>(i));
    if (count > 0) text += fmt::format(", {} {}", count, kVerdictNames.at(i));
  }
  if (const size_t skips = report.count_skips(); skips > 0)
    text += fmt::format(" ({} by a declared skip)", skips);
  if (const size_t empty = report.count_empty_passes(); empty > 0) {
    text += fmt::format("; {} of the passes {} empty, as it refuses their controls too", empty,
                        empty == 1 ? "is" : "are");
  }
  if (const auto newer = std::ranges::count_if(report.results, &Result::newer); newer > 0)
    text += fmt::format("; {} newer than the baseline", newer);
  const auto known = std::ranges::count_if(report.results, &Result::known);
  if (known > 0) text += fmt::format("; {} in the baseline", known);
  if (report.not_run > 0) text += fmt::format("; the time limit left {} unrun", report.not_run);
  return text;
}

std::string levels_of(const Report& report) {
  if (report.role != Role::Writer) return "";
  const auto reaching = [&](Level level) {
    return std::ranges::count_if(
        report.results, [&](const Result& result) { return result.outcome.level >= level; });
  };
  return fmt::format("same value {}, loads by default {}, same bytes {}; a pass needs level {}",
                     reaching(Level::Value), reaching(Level::Loads), reaching(Level::Bytes),
                     name_of(report.level));
}

}  // namespace ptspec::runner
