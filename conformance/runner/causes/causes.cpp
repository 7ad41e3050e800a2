#include "conformance/runner/causes/causes.h"

#include <algorithm>
#include <deque>
#include <map>
#include <tuple>

#include "conformance/runner/adapter/supervisor.h"
#include "conformance/runner/causes/cluster.h"
#include "conformance/runner/causes/statement.h"

namespace ptspec::runner {
namespace {

using ResultsById = std::map<std::string, Result*>;

bool was_read(const Result& result) {
  const Outcome& outcome = result.outcome;
  return outcome.symptom != Symptom::Refusal && outcome.verdict != Verdict::Crash &&
         outcome.verdict != Verdict::Timeout;
}

bool passes_by_refusing(const Result& result) {
  return result.outcome.verdict == Verdict::Pass && result.outcome.symptom == Symptom::Refusal;
}

std::deque<Result> run_absent_controls(const Suite& suite, const Report& report,
                                       Laboratory& laboratory, ResultsById& by_id) {
  std::deque<Result> controls;
  for (const Result& result : report.results) {
    if (!passes_by_refusing(result) && !is_failure(result.outcome.verdict)) continue;
    const corpus::Case* control =
        by_id.contains(result.item.control) ? nullptr : suite.corpus().find(result.item.control);
    if (control == nullptr) continue;
    if (auto outcome = laboratory.run(*control, suite.answer_of(*control))) {
      by_id[control->id] = &controls.emplace_back(Result{*control, std::move(*outcome)});
    }
  }
  return controls;
}

// Without a control, any valid file that was run stands in for it.
void mark_empty_passes(const ResultsById& by_id, Report& report) {
  bool has_valid = false;
  bool reads_any = false;
  for (const auto& [id, result] : by_id) {
    if (result->item.expect != corpus::Expect::Valid) continue;
    has_valid = true;
    reads_any = reads_any || was_read(*result);
  }
  for (Result& result : report.results) {
    const auto control = by_id.find(result.item.control);
    result.empty_pass =
        passes_by_refusing(result) &&
        (control != by_id.end() ? !was_read(*control->second) : has_valid && !reads_any);
  }
}

std::vector<Observation> observe(const ResultsById& by_id) {
  std::vector<Observation> observations;
  std::map<std::string, size_t> places;
  for (const auto& [id, result] : by_id) {
    Supervisor::throw_if_interrupted();
    places[id] = observations.size();
    observations.push_back({result, traits_of(result->item)});
  }
  for (Observation& each : observations) {
    const auto control = places.find(each.result->item.control);
    if (control != places.end()) each.control = &observations[control->second];
  }
  return observations;
}

Evidence evidence_of(const std::vector<Observation>& observations) {
  Evidence evidence;
  for (const Observation& each : observations) {
    if (each.outcome().verdict != Verdict::Pass || each.result->empty_pass) continue;
    if (each.is_invalid() || !passes_by_refusing(*each.result))
      evidence.add_pass(each.traits, each.is_invalid());
    if (each.is_invalid())
      evidence.add_refusal(each.traits, wording_of(each.outcome().message, {}));
  }
  return evidence;
}

// The budget may not last, so the new failures come first; and then those with the least to hide
// in.
std::vector<const Observation*> failures_in_order(const std::vector<Observation>& observations,
                                                  const std::deque<Result>& controls) {
  std::vector<const Observation*> failures;
  for (const Observation& each : observations) {
    const bool is_extra = std::ranges::any_of(
        controls, [&](const Result& control) { return &control == each.result; });
    if (is_failure(each.outcome().verdict) && !is_extra) failures.push_back(&each);
  }
  std::ranges::stable_sort(failures, {}, [](const Observation* each) {
    const corpus::Case& item = each->result->item;
    return std::tuple(each->is_invalid(), each->result->known, !item.canonical, item.tier,
                      item.features.size(), item.size);
  });
  return failures;
}

}  // namespace

void explain(const Implementation& implementation, const Suite& suite, const Budget& budget,
             Reduce reduce, Report& report) {
  const Clock::time_point start = Clock::now();
  const Supervisor supervisor;
  const bool reads = implementation.role == Role::Reader;
  Laboratory laboratory(implementation, reads ? budget : Budget{0});
  ResultsById by_id;
  for (Result& result : report.results) by_id[result.item.id] = &result;
  const std::deque<Result> controls =
      reads ? run_absent_controls(suite, report, laboratory, by_id) : std::deque<Result>();
  mark_empty_passes(by_id, report);

  if (std::ranges::any_of(report.results,
                          [](const Result& each) { return is_failure(each.outcome.verdict); })) {
    const std::vector<Observation> observations = observe(by_id);
    Evidence evidence = evidence_of(observations);
    const std::vector<Cluster> clusters =
        find_clusters(failures_in_order(observations, controls), evidence,
                      reads && reduce == Reduce::Yes ? &laboratory : nullptr);
    report.causes = state_causes(clusters, evidence, observations);
    for (size_t i = 0; i < clusters.size(); ++i) {
      for (const Observation* member : clusters[i].members) member->result->cause = i;
    }
  }
  report.experiments = laboratory.spent();
  report.seconds += std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace ptspec::runner
