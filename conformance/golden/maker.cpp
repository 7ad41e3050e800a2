#include "conformance/golden/maker.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "conformance/check/checker.h"
#include "conformance/corpus/locate.h"
#include "conformance/corpus/manifest.h"
#include "conformance/golden/random_case.h"
#include "reference/io/file.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::golden {
namespace {

using corpus::MadeCase;
using SourceKind = corpus::Source::Kind;

constexpr const char* kOwnAnswers = "The answers are those of ptspec " PTSPEC_VERSION ".";

std::string default_python() {
  const char* named = std::getenv("PTSPEC_PYTHON");
  if (named != nullptr && *named != '\0') return named;
  return corpus::python_of_wheel().value_or("python3").string();
}

MadeCase case_of_checkpoint(const Recipe& recipe) {
  const std::string name = printable(recipe.path.string());
  if (std::filesystem::is_other(recipe.path)) {
    throw Error::usage(name + " is not a regular file; copy it to one first");
  }
  if (!recipe.invalid) {
    MadeCase made = corpus::case_of_file(recipe.path, "");
    // No case demands what torch.load itself does not do.
    if (!made.item.torch_loads) made.item.expect = corpus::Expect::Either;
    return made;
  }
  MadeCase made = corpus::case_of_any_file(recipe.path, "");
  if (made.item.expect == corpus::Expect::Invalid) return made;
  throw Error::invalid("", name + " is a valid checkpoint, so a reader need not refuse it");
}

// The first row of the live object that the reference does not find in the file.
std::string disagreement_on_values(const corpus::Answer& live, const corpus::Answer& ours) {
  const auto identity = [](const corpus::ExpectedTensor& row) {
    return std::tuple(row.path.size(), row.dtype, row.shape, row.sha256);
  };
  std::multiset<decltype(identity({}))> found;
  for (const auto* rows : {&ours.tensors, &ours.object_tensors}) {
    for (const corpus::ExpectedTensor& row : *rows) found.insert(identity(row));
  }
  for (const auto* rows : {&live.tensors, &live.object_tensors}) {
    for (const corpus::ExpectedTensor& row : *rows) {
      if (found.extract(identity(row)).empty()) {
        return fmt::format("ptspec reads other values{}{} than torch saved",
                           row.path.empty() ? "" : " at ", to_string(row.path));
      }
    }
  }
  return "";
}

std::string disagreement_on_bytes(const std::filesystem::path& file) {
  const rules::Judgement judgement = rules::check(file);
  const std::string cause = judgement.findings.empty() ? "" : judgement.findings[0].message;
  return "ptspec would write other bytes: " + printable(cause);
}

// The rows stay those of the live object. The reference adds only what the file shows.
NewCase saved_case(const std::filesystem::path& json) {
  NewCase saved{corpus::read_case(json)};
  corpus::Case& item = saved.made.item;
  try {
    const MadeCase ours = corpus::case_of_file(item.file, "");
    item.features = ours.item.features;
    item.canonical = ours.item.canonical;
    item.weights_only = ours.item.weights_only;
    saved.made.answer.description = ours.answer.description;
    saved.disagreement = disagreement_on_values(saved.made.answer, ours.answer);
    if (saved.disagreement.empty() && !item.canonical && item.torch_loads) {
      saved.disagreement = disagreement_on_bytes(item.file);
    }
  } catch (const Error& error) {
    if (!error.blames_input()) throw;
    item.canonical = false;
    if (item.torch_loads)
      saved.disagreement = "ptspec refuses the file: " + error.finding().message;
  }
  std::erase_if(item.features, [](const auto& name) { return tags::find_tag(name) == nullptr; });
  item.tier = tags::tier_of({item.features.begin(), item.features.end()});
  return saved;
}

void note_confirmation(MadeCase& made, const std::string& torch, size_t confirmed) {
  const size_t rows = made.answer.tensors.size() + made.answer.object_tensors.size();
  made.item.provenance += fmt::format(
      " torch {} loaded the file with stand-ins for its classes, and confirmed the values of {} of "
      "its {} rows.",
      torch, confirmed, rows);
}

}  // namespace

Made Maker::make_without_torch(const Recipe& recipe, size_t number) {
  if (recipe.source.kind == SourceKind::Random) {
    const std::filesystem::path file = scratch_.path() / fmt::format("random-{}.pt", number);
    write_file(file, random_file(recipe.source));
    MadeCase made = corpus::case_of_file(file, "");
    made.item.provenance = fmt::format("Drawn at random, as number {} of seed {}. {}",
                                       recipe.source.index, recipe.source.seed, kOwnAnswers);
    return {{{std::move(made)}}};
  }
  if (recipe.source.kind != SourceKind::File) return {};
  try {
    MadeCase made = case_of_checkpoint(recipe);
    made.item.provenance = fmt::format("Added as a file. {}", kOwnAnswers);
    return {{{std::move(made)}}};
  } catch (const Error& error) {
    if (!error.blames_input()) throw;
    return {.error = error.what()};
  }
}

std::optional<Job> Maker::job_for(const Recipe& recipe, Made& made, size_t number) const {
  Job job{recipe.source, recipe.expression, recipe.path};
  if (recipe.source.kind == SourceKind::Random) return std::nullopt;
  if (recipe.source.kind != SourceKind::File) return job;
  if (!python_ || made.cases.empty() || !made.cases[0].made.item.torch_loads) return std::nullopt;
  job.answer = scratch_.path() / fmt::format("answer-{}.json", number);
  corpus::write_case_json(made.cases[0].made, job.answer);
  return job;
}

std::vector<Made> Maker::make(const std::vector<Recipe>& recipes) {
  std::vector<Made> all;
  std::vector<Job> jobs;
  std::vector<size_t> number_of_job;
  for (size_t number = 0; number < recipes.size(); ++number) {
    runner::Supervisor::throw_if_interrupted();
    Made& made = all.emplace_back(make_without_torch(recipes[number], number));
    for (NewCase& each : made.cases) each.made.item.source = recipes[number].source;
    if (std::optional<Job> job = job_for(recipes[number], made, number)) {
      jobs.push_back(std::move(*job));
      number_of_job.push_back(number);
    }
  }
  if (!jobs.empty()) run_ = run_jobs(python_.value_or(default_python()), jobs, scratch_.path());
  for (size_t i = 0; i < jobs.size(); ++i) {
    const JobResult& result = run_.results.at(i);
    Made& made = all[number_of_job[i]];
    if (!result.error.empty()) made = {.error = printable(result.error)};
    for (NewCase& each : made.cases) note_confirmation(each.made, torch(), result.confirmed_rows);
    for (const auto& [key, json] : result.saved) {
      corpus::Source source = jobs[i].source;
      source.key = key;
      made.cases.emplace_back(saved_case(json)).made.item.source = std::move(source);
      has_saved_ = true;
    }
  }
  return all;
}

void Maker::describe(corpus::Corpus& corpus) const {
  for (const tags::Tag& tag : tags::vocabulary()) {
    if (corpus.find_feature(tag.name) == nullptr) corpus.features.push_back(tag);
  }
  const auto is_users = [](const corpus::Case& item) { return item.source.has_value(); };
  if (!has_saved_ || !std::ranges::all_of(corpus.cases, is_users)) return;
  corpus.torch = run_.torch;
  corpus.preamble = run_.preamble;
}

}  // namespace ptspec::golden
