#include "conformance/runner/causes/experiments.h"

#include <algorithm>

#include "conformance/corpus/make_case.h"
#include "conformance/runner/judge/judge.h"
#include "conformance/runner/trial.h"
#include "conformance/shrink/python.h"
#include "conformance/shrink/sample.h"
#include "conformance/shrink/shrink.h"
#include "reference/io/file.h"
#include "reference/object/walk.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

constexpr size_t kRunsForOneFailure = 120;
// A larger one is a job for `ptspec shrink`, which shows its progress.
constexpr uint64_t kLargestReduced = 32 * limits::kMiB;

// A small file may stand for far more data.
bool is_small(const shrink::Sample& sample) {
  const Graph& graph = sample.checkpoint.graph;
  uint64_t bytes = 0;
  for (const Ref ref : reachable(graph, sample.checkpoint.root)) {
    if (const auto* storage = graph.get_if<Storage>(ref)) bytes += storage->data->size();
  }
  return bytes <= kLargestReduced;
}

Traits traits_of_file(const std::filesystem::path& file) {
  return traits_of(corpus::case_of_file(file, "", corpus::Detail::Rows).item);
}

Specimen specimen_of(const shrink::Sample& sample, const std::filesystem::path& file) {
  shrink::write_sample(sample, file);
  const std::string options = shrink::save_options(sample);
  const auto python = [&](shrink::Detail detail) {
    constexpr size_t kLongest = 200;
    const std::string text = shrink::python_expression(sample.checkpoint, detail);
    return (text.size() > kLongest ? printable(text.substr(0, kLongest)) + "..." : text) +
           (options.empty() ? "" : "  # " + options);
  };
  return {traits_of_file(file), digest_of(*open_file(file)), python(shrink::Detail::Brief),
          python(shrink::Detail::Exact)};
}

}  // namespace

Laboratory::Laboratory(const Implementation& implementation, const Budget& budget)
    : adapter_(implementation), spent_{.budget = budget.runs} {
  if (budget.seconds) deadline_ = after_seconds(*budget.seconds);
}

bool Laboratory::may_run() {
  spent_.ran_out = spent_.runs >= spent_.budget || (deadline_ && Clock::now() > *deadline_);
  return !spent_.ran_out;
}

std::optional<Outcome> Laboratory::run(const corpus::Case& item, const corpus::Answer& answer) {
  if (!may_run()) return std::nullopt;
  ++spent_.runs;
  return judge(adapter_, item, answer);
}

// Null if the file is barred, or the budget is spent.
const Outcome* Laboratory::outcome_of(const std::filesystem::path& file, const Traits& barred) {
  const auto [place, is_new] = tried_.try_emplace(digest_of(*open_file(file)));
  Tried& tried = place->second;
  if (is_new) tried.traits = traits_of_file(file);
  if (!common(tried.traits, barred).empty() || (!tried.outcome && !may_run())) return nullptr;
  if (!tried.outcome) {
    ++spent_.runs;
    tried.outcome = try_file(adapter_, file).outcome;
  }
  return &*tried.outcome;
}

std::optional<Reduction> Laboratory::reduce(const Result& failure, const Traits& barred) {
  const corpus::Case& item = failure.item;
  if (item.expect == corpus::Expect::Invalid || item.size > kLargestReduced ||
      failure.outcome.verdict == Verdict::Timeout || !may_run()) {
    return std::nullopt;
  }
  const std::filesystem::path file = folder_.path() / "experiment.pt";
  const auto try_sample = [&](const shrink::Sample& sample) {
    shrink::write_sample(sample, file);
    const Outcome* outcome = outcome_of(file, barred);
    if (outcome == nullptr) return shrink::Trial::Differs;
    if (outcome->verdict == Verdict::Pass) return shrink::Trial::Passes;
    return fails_alike(failure.outcome, *outcome) ? shrink::Trial::Fails : shrink::Trial::Differs;
  };
  try {
    shrink::Sample sample = shrink::load_sample(item.file);
    const shrink::Trial saved_again =
        is_small(sample) ? try_sample(sample) : shrink::Trial::Differs;
    if (saved_again == shrink::Trial::Differs) return std::nullopt;
    if (saved_again == shrink::Trial::Passes) {
      const Specimen own{traits_of(item), digest_of(*open_file(item.file)), item.id, item.id};
      Specimen copy = specimen_of(sample, file);
      copy.step =
          copy.digest == own.digest ? "try the same bytes again" : "save the same object again";
      copy.brief = copy.exact = "the same object, saved again";
      return Reduction{own, true, {std::move(copy)}};
    }
    shrink::Options options{.most_tries = kRunsForOneFailure, .admits = is_small};
    for (const TensorFailure& tensor : failure.outcome.tensors)
      options.suspects.push_back(tensor.path);
    const shrink::Result result = shrink::shrink(std::move(sample), try_sample, options);
    Reduction reduction{specimen_of(result.least, file)};
    for (const shrink::Cure& cure : result.cures) {
      reduction.passing.push_back(specimen_of(cure.passing, file));
      reduction.passing.back().step = cure.step;
    }
    return reduction;
  } catch (const Error& error) {
    // Some files that a reader may read are refused by ours, or cannot be saved.
    if (!error.blames_input()) throw;
    return std::nullopt;
  }
}

}  // namespace ptspec::runner
