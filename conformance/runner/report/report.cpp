#include "conformance/runner/report/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "conformance/check/rules.h"
#include "conformance/runner/adapter/lines.h"

namespace ptspec::runner {
namespace {

constexpr size_t kMessageLines = 12;
// Fewer files that all fail alike may share a fault by chance.
constexpr size_t kEnoughToBlameTheAdapter = 10;

std::string rule_text(const Result& result) {
  std::vector<std::string> names = result.item.rules;
  if (const auto& mistakes = result.outcome.mistakes;
      !mistakes.empty() && !mistakes[0].rule.empty() && mistakes[0].fit != Fit::Loose) {
    std::erase(names, mistakes[0].rule);
    names.insert(names.begin(), mistakes[0].rule);
  }
  if (names.empty()) return "";
  std::string text = fmt::format("{}", fmt::join(names, ", "));
  if (const rules::Rule* rule = rules::find(names[0])) text += '\n' + rule->statement;
  return text;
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
  std::vector<const Outcome*> outcomes;
  for (const Result& result : report.results) {
    const bool counts = result.item.expect == corpus::Expect::Valid &&
                        result.outcome.verdict != Verdict::Unsupported;
    if (counts) outcomes.push_back(&result.outcome);
  }
  const auto alike = [&](const Outcome* each) {
    return each->verdict >= Verdict::Crash && is_failure(each->verdict) &&
           each->summary == outcomes[0]->summary;
  };
  if (outcomes.size() < kEnoughToBlameTheAdapter || !std::ranges::all_of(outcomes, alike))
    return "";
  return fmt::format(
      "every valid case ends alike, so the adapter may not be starting at all; run it by hand as "
      "{} {}, which must exit with 0",
      report.command, report.role == Role::Reader ? "FILE.pt" : "DESCRIPTION.json OUT.pt");
}

}  // namespace

size_t Report::count(Verdict verdict) const {
  return static_cast<size_t>(std::ranges::count_if(
      results, [&](const Result& result) { return result.outcome.verdict == verdict; }));
}

size_t Report::count_new_failures() const {
  return static_cast<size_t>(std::ranges::count_if(results, &Result::is_new_failure));
}

const std::string& headline(const Outcome& outcome) {
  return outcome.mistakes.empty() ? outcome.summary : outcome.mistakes[0].diagnosis;
}

std::vector<Group> group_failures(const Report& report, Known known) {
  std::map<std::pair<Verdict, std::string>, std::vector<const Result*>> by_cause;
  for (const Result& result : report.results) {
    if (known == Known::Include ? is_failure(result.outcome.verdict) : result.is_new_failure()) {
      by_cause[{result.outcome.verdict, headline(result.outcome)}].push_back(&result);
    }
  }
  std::vector<Group> groups;
  for (auto& [cause, results] : by_cause) {
    std::ranges::stable_sort(results, {}, [](const Result* result) {
      const corpus::Case& item = result->item;
      return std::tuple(item.tier, item.features.size(), item.expression.size());
    });
    groups.push_back({cause.first, cause.second, std::move(results)});
  }
  std::ranges::stable_sort(groups, [](const Group& a, const Group& b) {
    return a.verdict != b.verdict ? a.verdict < b.verdict : a.results.size() > b.results.size();
  });
  return groups;
}

std::vector<Fact> facts_of(const Result& result) {
  const corpus::Case& item = result.item;
  const Outcome& outcome = result.outcome;
  std::vector<Fact> facts = {
      {item.fault.empty() ? "python" : "based on", std::string(trimmed(item.expression))},
      {"fault", item.fault},
      {"found", outcome.detail == item.fault ? "" : outcome.detail},
      {"level", outcome.level ? std::string(name_of(*outcome.level)) : ""},
      {"said", shortened(outcome.message)},
      {"rule", rule_text(result)},
      {"catches", item.catches},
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
    if (result.is_new_failure() && !result.outcome.advice.empty()) {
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
