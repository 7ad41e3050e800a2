#include "conformance/runner/shrink_file.h"

#include <algorithm>
#include <chrono>

#include "conformance/shrink/storages.h"
#include "conformance/trace/locate.h"
#include "reference/io/file.h"
#include "reference/support/error.h"

namespace ptspec::runner {
namespace {

using shrink::Sample;
using shrink::Trial;

Sample plain_sample(const Profile& profile, const std::vector<std::string>& keys) {
  Sample sample{{.profile = profile}};
  Graph& graph = sample.checkpoint.graph;
  std::vector<Entry> entries;
  entries.reserve(keys.size());
  for (const std::string& key : keys) {
    entries.push_back({graph.str(key), shrink::add_plain_tensor(graph, entries.size())});
  }
  sample.checkpoint.root = graph.dict(std::move(entries));
  return sample;
}

bool has_a_tensor(const Sample& sample) {
  return !distinct_tensors(sample.checkpoint.graph, sample.checkpoint.root).empty();
}

bool is_saved_exactly(const Sample& sample, const Blob& file) {
  try {
    return sample.encoding == shrink::Encoding{} &&
           !trace::first_difference(sample.checkpoint, file);
  } catch (const Error& error) {
    if (!error.blames_input()) throw;
    return false;
  }
}

}  // namespace

FileShrinker::FileShrinker(Problem& problem, std::filesystem::path name, Watcher watcher)
    : problem_(problem), name_(std::move(name)), watcher_(std::move(watcher)) {}

Trial FileShrinker::try_sample(const Sample& sample) {
  Supervisor::throw_if_interrupted();
  const ScratchFolder folder;
  const std::filesystem::path file = folder.path() / name_;
  try {
    shrink::write_sample(sample, file);
    const uint64_t bytes = std::filesystem::file_size(file);
    watcher_(++runs_, best_bytes_);
    const Trial trial = problem_.look_at(file);
    if (trial == Trial::Fails) best_bytes_ = bytes;
    return trial;
  } catch (const Error& error) {
    if (!error.blames_input()) throw;
    return Trial::Differs;  // We cannot write it, or do not read it ourselves.
  }
}

// An exit code does not say why, so a command is first tried on files that show nothing. Many a
// program rejects a file without tensors, and that must not pass for the user's problem.
bool FileShrinker::needs_a_tensor() {
  const uint64_t bytes = best_bytes_;
  const auto holds = [&](const Profile& profile, const std::vector<std::string>& keys) {
    const bool fails = try_sample(plain_sample(profile, keys)) == Trial::Fails;
    best_bytes_ = bytes;
    return fails;
  };
  if (!holds({}, {})) return false;
  if (holds({}, {"w"}) && holds(profile_for({1, 6}), {"a", "b"}) &&
      holds(profile_for({1, 5}), {"a", "b"})) {
    throw Error::usage(
        "the command finds the problem in every file, even in {} and {'w': torch.ones(2)}, so it "
        "does not test for what is special about this one; make its test narrower, for example "
        "with --matching TEXT");
  }
  return true;
}

shrink::Result FileShrinker::run(const BlobPtr& file, const ShrinkBudget& budget) {
  const Sample sample = shrink::load_sample(file);
  const Clock::time_point start = Clock::now();
  {
    const ScratchFolder folder;
    OutputFile copy(folder.path() / name_);
    file->stream([&](std::string_view chunk) { copy.write(chunk); });
    copy.commit();
    best_bytes_ = file->size();
    watcher_(++runs_, best_bytes_);
    problem_.learn(folder.path() / name_);
  }
  shrink::Options options{.on_progress = [&](const Sample& better) { best_ = better; },
                          .confirm = !is_saved_exactly(sample, *file)};
  if (const Result* first = problem_.last_result()) {
    for (const TensorFailure& tensor : first->outcome.tensors) {
      if (tensor.verdict == first->outcome.verdict) options.suspects.push_back(tensor.path);
    }
  } else if (needs_a_tensor() && has_a_tensor(sample)) {
    options.admits = has_a_tensor;
  }
  options.most_tries = budget.most_runs - std::min(budget.most_runs, runs_ + 1);
  if (budget.seconds) {
    options.goes_on = [&] {
      return std::chrono::duration<double>(Clock::now() - start).count() < *budget.seconds;
    };
  }
  return shrink::shrink(sample, [&](const Sample& other) { return try_sample(other); }, options);
}

bool FileShrinker::confirms(const Sample& sample, const std::filesystem::path& name) {
  name_ = name;
  return try_sample(sample) == Trial::Fails;
}

}  // namespace ptspec::runner
