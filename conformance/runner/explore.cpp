#include "conformance/runner/explore.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>

#include "conformance/corpus/make_case.h"
#include "conformance/random/series.h"
#include "conformance/runner/adapter/supervisor.h"
#include "conformance/runner/judge/flat.h"
#include "conformance/runner/trial.h"
#include "conformance/shrink/python.h"
#include "conformance/shrink/shrink.h"
#include "reference/io/file.h"
#include "reference/save.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

// Each try of a reader that hangs costs a whole timeout.
constexpr size_t kTriesOnTimeout = 20;
constexpr size_t kTries = 2'000;

random::Features allowed_features(const Implementation& implementation) {
  random::Features allowed = random::explorable_features();
  std::erase_if(allowed, [&](const std::string& feature) {
    return implementation.unsupported.contains(feature) ||
           (implementation.flat && !survives_flattening(feature));
  });
  return allowed;
}

void keep_files(const Checkpoint& checkpoint, const std::filesystem::path& folder,
                Discovery& discovery) {
  corpus::Case& item = discovery.result.item;
  item.file = folder / (item.id + ".pt");
  item.json = folder / (item.id + ".json");
  item.expression = shrink::python_program({checkpoint}, item.id + ".pt");
  discovery.python = folder / (item.id + ".py");
  if (!folder.empty()) std::filesystem::create_directories(folder);
  save(checkpoint, item.file);
  corpus::MadeCase made = corpus::case_of_file(item.file, item.id);
  made.item.expression = item.expression;
  corpus::write_case_json(made, item.json);
  write_file(discovery.python, item.expression);
}

size_t count_tensors(const Checkpoint& checkpoint) {
  return list_all_tensors(checkpoint.graph, checkpoint.root).size();
}

void shrink_discovery(const Implementation& implementation, const Search& search,
                      const random::Features& allowed, Discovery& discovery) {
  Adapter adapter(implementation);
  const Checkpoint found = random::random_checkpoint(search.seed, discovery.index, allowed);
  const Outcome first = discovery.result.outcome;
  const std::string name = discovery.result.item.id;
  const auto trial = [&](const shrink::Sample& sample) {
    const Outcome outcome = try_checkpoint(adapter, sample.checkpoint, name).outcome;
    if (!is_failure(outcome.verdict)) return shrink::Trial::Passes;
    return fails_alike(first, outcome) ? shrink::Trial::Fails : shrink::Trial::Differs;
  };
  const shrink::Options options{
      .most_tries = first.verdict == Verdict::Timeout ? kTriesOnTimeout : kTries,
      .admits = [&](const shrink::Sample& s) { return random::is_within(s.checkpoint, allowed); }};
  Checkpoint least = shrink::shrink({found}, trial, options).least.checkpoint;
  if (Result again = try_checkpoint(adapter, least, name); is_failure(again.outcome.verdict)) {
    discovery.result = std::move(again);
  } else {
    least = found;
    discovery.result.outcome.advice = "it passed on another try, so the failure comes and goes";
  }
  discovery.tensors_before = count_tensors(found);
  discovery.tensors = count_tensors(least);
  keep_files(least, search.folder, discovery);
}

}  // namespace

Exploration explore(const Implementation& implementation, const Search& search, const Pace& pace) {
  const random::Features allowed = allowed_features(implementation);
  const Supervisor supervisor;
  std::mutex mutex;
  std::optional<Discovery> discovery;
  const size_t tried =
      run_tasks(implementation, pace, search.count, [&](Adapter& adapter, size_t number) {
        const uint64_t index = search.first + number;
        Result result =
            try_checkpoint(adapter, random::random_checkpoint(search.seed, index, allowed),
                           fmt::format("explore-{}-{}", search.seed, index));
        if (!is_failure(result.outcome.verdict)) return true;
        const std::scoped_lock lock(mutex);
        if (!discovery || index < discovery->index) {
          discovery = {.index = index, .result = std::move(result)};
        }
        return false;
      });
  if (discovery) shrink_discovery(implementation, search, allowed, *discovery);
  return {tried, std::move(discovery)};
}

}  // namespace ptspec::runner
