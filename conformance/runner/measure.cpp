#include "conformance/runner/measure.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "conformance/corpus/on_demand.h"
#include "conformance/runner/adapter/supervisor.h"
#include "conformance/runner/judge/judge.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

constexpr std::string_view kPlainestCase = "valid/plain/carrier";

// Whatever else the machine does only adds to a cost, so the least of several runs is the truest.
constexpr int kMostRepeats = 5;
constexpr double kSecondsForRepeats = 1;

Measurement unmeasured(const corpus::Case& item) {
  return {item.id, item.series ? item.series->count : 0, item.size};
}

// A long-lived adapter is started anew too, since a peak of memory never falls.
void run_metered(Implementation implementation, const corpus::MadeCase& made,
                 const std::filesystem::path& ptspec, Measurement& measurement) {
  const ScratchFolder folder;
  const std::filesystem::path record = folder.path() / "cost";
  implementation.command = metered(implementation.command, ptspec, record);
  implementation.timeout = implementation.timeout.value_or(kGrowthTimeout);
  Adapter adapter(implementation);
  const Outcome outcome = judge(adapter, made.item, made.answer);
  adapter.finish();
  const std::optional<Cost> cost = read_cost(record);
  if (outcome.verdict != Verdict::Pass || !cost) {
    measurement.cost.reset();
    measurement.trouble = outcome.verdict == Verdict::Pass
                              ? "the adapter did not exit at the end of its input"
                              : fmt::format("{} ({})", name_of(outcome.verdict), outcome.summary);
    return;
  }
  const Cost least = measurement.cost.value_or(*cost);
  measurement.cost = {std::min(least.seconds, cost->seconds), std::min(least.bytes, cost->bytes)};
}

Measurement measure(const Implementation& implementation, const corpus::Case& item,
                    const std::filesystem::path& ptspec) {
  const ScratchFolder folder;
  const corpus::MadeCase made = std::filesystem::exists(item.file)
                                    ? corpus::MadeCase{item, item.read_answer()}
                                    : make_on_demand(item, folder.path() / item.file.filename());
  Measurement measurement = unmeasured(item);
  for (int runs = 1; runs <= kMostRepeats; ++runs) {
    run_metered(implementation, made, ptspec, measurement);
    if (!measurement.cost) break;
    // Every other figure rests on the start-up's, so it gets all its runs.
    if (item.series && runs * measurement.cost->seconds > kSecondsForRepeats) break;
  }
  return measurement;
}

}  // namespace

GrowthPlan plan_growth(const corpus::Corpus& corpus) {
  std::map<std::string, std::map<uint64_t, const corpus::Case*>, std::greater<>> by_series;
  for (const auto* list : {&corpus.cases, &corpus.on_demand}) {
    for (const corpus::Case& item : *list) {
      if (item.series) by_series[item.series->name][item.series->count] = &item;
    }
  }
  std::erase_if(by_series, [](const auto& entry) { return entry.second.size() < 2; });
  const corpus::Case* start = corpus.find(kPlainestCase);
  if (start == nullptr || by_series.empty()) {
    throw Error::usage(
        fmt::format("--growth needs {} and the cases of valid/growth, and {} lacks them",
                    kPlainestCase, printable(corpus.folder.string())));
  }
  GrowthPlan plan{*start};
  for (const auto& [name, sizes] : by_series)
    plan.series.emplace_back(*sizes.begin()->second, *sizes.rbegin()->second);
  return plan;
}

Growth measure_growth(const Implementation& implementation, const GrowthPlan& plan,
                      const std::filesystem::path& ptspec, const Pace& pace) {
  const Supervisor supervisor;
  Growth growth{measure(implementation, plan.start, ptspec)};
  if (!growth.start.cost) return growth;
  for (const auto& [small, large] : plan.series) {
    if (pace.progress) pace.progress(growth.series.size(), plan.series.size());
    GrowthSeries series{small.series.value_or(corpus::Series()).name,
                        measure(implementation, small, ptspec), unmeasured(large)};
    series.large.trouble = "not tried";
    if (series.small.cost) series.large = measure(implementation, large, ptspec);
    growth.series.push_back(std::move(series));
  }
  return growth;
}

}  // namespace ptspec::runner
