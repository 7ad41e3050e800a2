#include "conformance/runner/suite.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "conformance/runner/adapter/lines.h"
#include "conformance/runner/adapter/supervisor.h"
#include "conformance/runner/judge/judge.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

// 0 for anything but a positive number.
size_t positive_number(std::string_view text) {
  size_t number = 0;
  const char* end = std::to_address(text.end());
  return std::from_chars(std::to_address(text.begin()), end, number).ptr == end ? number : 0;
}

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// 2 if the case is about that rule, 1 if about one of the same part of the format.
size_t relevance(const corpus::Case& item, const std::string& rule) {
  const std::string part = rule.substr(0, rule.find('.')) + '.';
  const auto is_near = [&](const std::string& cited) { return cited.starts_with(part); };
  return size_t{item.cites(rule)} + size_t{std::ranges::any_of(item.rules, is_near)};
}

// On one small tensor several mistakes can give the same bytes. The one that the reader really
// makes also explains its other failures, and is what the failing cases were written to catch.
void settle_diagnoses(std::vector<Result>& results) {
  std::map<std::string, std::pair<size_t, size_t>> scores;
  for (const Result& result : results) {
    for (const Mistake& each : result.outcome.mistakes) {
      scores[each.name].first += each.fit == Fit::Loose ? 2 : 3;
      scores[each.name].second += relevance(result.item, each.rule);
    }
  }
  for (Result& result : results) {
    std::ranges::stable_sort(result.outcome.mistakes, std::greater(),
                             [&](const Mistake& each) { return scores[each.name]; });
  }
}

}  // namespace

Cases shard_of(const Cases& cases, std::string_view shard) {
  std::string_view rest = shard;
  const size_t index = positive_number(take_until(rest, "/"));
  const size_t count = positive_number(rest);
  if (index == 0 || index > count) {
    throw Error::usage(fmt::format("--shard takes I/N, with I from 1 to N, not {}", repr(shard)));
  }
  Cases share;
  for (size_t i = 0; i < cases.size(); ++i) {
    if (i % count == index - 1) share.push_back(cases[i]);
  }
  return share;
}

Report run_suite(const Implementation& implementation, const corpus::Corpus& corpus,
                 const Cases& cases, const Pace& pace) {
  const Clock::time_point start = Clock::now();
  Report report{
      .role = implementation.role,
      .level = implementation.level,
      .command = join_words(implementation.command),
      .unsupported = {implementation.unsupported.begin(), implementation.unsupported.end()},
      .features = corpus.features};
  report.results.resize(cases.size());
  const Supervisor supervisor;
  const size_t done =
      run_tasks(implementation, pace, cases.size(), [&](Adapter& adapter, size_t index) {
        const Clock::time_point begun = Clock::now();
        Result& result = report.results[index];
        result.item = *cases[index];
        result.outcome = judge(adapter, result.item, result.item.read_answer());
        result.seconds = seconds_since(begun);
        return true;
      });
  report.results.resize(done);
  report.not_run = cases.size() - done;
  settle_diagnoses(report.results);
  report.seconds = seconds_since(start);
  return report;
}

void apply_baseline(const Baseline& baseline, const corpus::Corpus& corpus, bool filtered,
                    Report& report) {
  for (const BaselineLine& line : baseline.lines) {
    if (line.id.empty()) continue;
    const auto result = std::ranges::find_if(
        report.results, [&](const Result& each) { return each.item.id == line.id; });
    if (result == report.results.end()) {
      if (corpus.find(line.id) == nullptr) {
        report.stale.push_back({line.id, "the corpus has no such case"});
      } else if (!filtered && report.not_run == 0) {
        report.stale.push_back({line.id, "it is no case for this implementation"});
      }
      continue;
    }
    const Verdict verdict = result->outcome.verdict;
    if (line.verdict.value_or(verdict) == verdict && is_failure(verdict)) {
      result->known = true;
    } else {
      report.stale.push_back({line.id, fmt::format("its verdict is now {}", name_of(verdict))});
    }
  }
}

Baseline updated(const Baseline& old, const Report& report) {
  std::map<std::string, Verdict> failures;
  for (const Result& result : report.results) {
    if (is_failure(result.outcome.verdict)) failures[result.item.id] = result.outcome.verdict;
  }
  return updated(old, std::move(failures));
}

}  // namespace ptspec::runner
