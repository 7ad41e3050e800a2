#include "conformance/runner/suite.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <numeric>
#include <utility>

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

// A release that finds more features in a case may turn its refusal into a declared one.
std::string_view release_that_added_features(std::string_view id) {
  constexpr std::array<std::string_view, 4> kIds = {
      "valid/big-endian/deflated", "valid/gpu/trainer-optimizer",
      "valid/gpu/transformers-gpt2-tied", "valid/value/date"};
  return std::ranges::count(kIds, id) > 0 ? "0.2.0" : "";
}

bool has_stray_end(const std::vector<AdapterFault>& faults) {
  return std::ranges::any_of(faults, &AdapterFault::stray_end);
}

// Gives how many of the results at `places` were filled in.
size_t judge_all(const Implementation& implementation, const Suite& suite,
                 const std::vector<size_t>& places, const Pace& pace, Report& report) {
  const auto task = [&](Adapter& adapter, size_t index) {
    const Clock::time_point begun = Clock::now();
    Result& result = report.results[places[index]];
    result.outcome = judge(adapter, result.item, suite.answer_of(result.item));
    result.seconds = seconds_since(begun);
    return true;
  };
  return run_tasks(implementation, pace, places.size(), task, &report.adapter_faults);
}

// After a stray "end" line, each answer is taken for that of the next case. Only right rows can be
// trusted, so every other case is tried again, in a process of its own.
void judge_doubtful_again(Implementation implementation, const Suite& suite, Pace pace,
                          Report& report) {
  std::vector<size_t> doubtful;
  for (size_t i = 0; i < report.results.size(); ++i) {
    if (report.results[i].outcome.symptom != Symptom::None) doubtful.push_back(i);
  }
  implementation.restarts = true;
  pace.time_limit.reset();
  judge_all(implementation, suite, doubtful, pace, report);
  const auto is_culprit = [](const Result& result) {
    return result.outcome.symptom == Symptom::StrayEnd;
  };
  if (std::ranges::any_of(report.results, is_culprit)) {
    std::erase_if(report.adapter_faults, [](const AdapterFault& fault) { return fault.stray_end; });
  }
}

}  // namespace

void Suite::add(const corpus::Case& item) {
  const auto [place, is_new] = places_.try_emplace(item.id, all_.cases.size());
  if (is_new) return all_.cases.push_back(item);
  const corpus::Case& other = all_.cases[place->second];
  if (!item.sha256.empty() && item.sha256 == other.sha256) return;
  throw Error::usage(fmt::format("the id {} stands for both {} and {}; rename one",
                                 repr(item.id, 200), printable(other.file.string()),
                                 printable(item.file.string())));
}

void Suite::add(const corpus::Corpus& corpus) {
  for (const corpus::FeatureTag& tag : corpus.features) {
    if (all_.find_feature(tag.name) == nullptr) all_.features.push_back(tag);
  }
  for (const corpus::Case& item : corpus.cases) add(item);
}

void Suite::add(corpus::MadeCase file) {
  if (answers_.empty())
    add(corpus::Corpus{.features = {tags::vocabulary().begin(), tags::vocabulary().end()}});
  add(file.item);
  answers_[file.item.id] = std::move(file.answer);
}

corpus::Answer Suite::answer_of(const corpus::Case& item) const {
  return item.json.empty() ? answers_.at(item.id) : item.read_answer();
}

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

Report run_suite(const Implementation& implementation, const Suite& suite, const Cases& cases,
                 const Pace& pace) {
  const Clock::time_point start = Clock::now();
  Report report{
      .role = implementation.role,
      .level = implementation.level,
      .command = join_words(implementation.command),
      .unsupported = {implementation.unsupported.begin(), implementation.unsupported.end()},
      .features = suite.corpus().features};
  for (const corpus::Case* item : cases)
    report.results.push_back({.item = *item, .role = implementation.role});
  std::vector<size_t> places(cases.size());
  std::iota(places.begin(), places.end(), 0);

  const Supervisor supervisor;
  report.results.resize(judge_all(implementation, suite, places, pace, report));
  report.not_run = cases.size() - report.results.size();
  if (has_stray_end(report.adapter_faults))
    judge_doubtful_again(implementation, suite, pace, report);
  settle_diagnoses(report.results);
  report.seconds = seconds_since(start);
  return report;
}

void apply_baseline(const Baseline& baseline, const corpus::Corpus& corpus, bool filtered,
                    Report& report) {
  report.baseline_release = baseline.release.text();
  const auto is_newer = [&](const Result& result) {
    const bool is_declared = result.outcome.verdict == Verdict::Unsupported;
    return baseline.predates(result.item) ||
           (is_declared &&
            is_after(release_that_added_features(result.item.id), baseline.release)) ||
           is_after(result.outcome.corrected_in, baseline.release);
  };
  for (const BaselineLine& line : baseline.lines) {
    if (line.id.empty()) continue;
    const auto result = std::ranges::find_if(
        report.results, [&](const Result& each) { return each.item.id == line.id; });
    if (result == report.results.end()) {
      if (corpus.find(line.id) == nullptr) {
        report.stale.push_back({line.id, "there is no such case"});
      } else if (!filtered && report.not_run == 0) {
        report.stale.push_back({line.id, "it is no case for this implementation"});
      }
      continue;
    }
    const Verdict verdict = result->outcome.verdict;
    if (line.verdict.value_or(verdict) == verdict && is_failure(verdict)) {
      result->known = true;
    } else {
      report.stale.push_back(
          {line.id, fmt::format("its verdict is now {}", name_of(verdict)), is_newer(*result)});
    }
  }
  for (Result& result : report.results) {
    result.newer = is_failure(result.outcome.verdict) && !result.known && is_newer(result);
  }
  // The first release did not look for them.
  report.adapter_faults_are_newer = baseline.release == Release::first();
}

Baseline updated(const Baseline& old, const Report& report) {
  std::map<std::string, Verdict> failures;
  for (const Result& result : report.results) {
    if (is_failure(result.outcome.verdict)) failures[result.item.id] = result.outcome.verdict;
  }
  return updated(old, std::move(failures));
}

}  // namespace ptspec::runner
