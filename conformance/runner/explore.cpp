#include "conformance/runner/explore.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <mutex>

#include "conformance/random/series.h"
#include "conformance/runner/adapter/supervisor.h"
#include "conformance/runner/judge/flat.h"
#include "conformance/runner/problem.h"
#include "conformance/runner/reproducer.h"
#include "conformance/runner/trial.h"
#include "conformance/shrink/python.h"
#include "reference/torch/dtype.h"

namespace ptspec::runner {
namespace {

// Each try of a reader that hangs costs a whole timeout.
constexpr size_t kTriesOnTimeout = 20;
constexpr size_t kExploreTries = 300;

random::Features allowed_features(const Implementation& implementation) {
  random::Features allowed = random::explorable_features();
  std::erase_if(allowed, [&](const std::string& feature) {
    return implementation.unsupported.contains(feature) ||
           (implementation.flat && !survives_flattening(feature));
  });
  return allowed;
}

// Of several, the one that the vocabulary has last, which is the rarest. Empty if there is none.
std::string rarest_of(const random::Features& features, const random::Features& except) {
  std::string rarest;
  for (const tags::Tag& tag : tags::vocabulary()) {
    if (features.contains(tag.name) && !except.contains(tag.name)) rarest = tag.name;
  }
  return rarest;
}

random::Features without_dtypes(random::Features features) {
  std::erase_if(features, [](const std::string& name) { return dtype_named(name).has_value(); });
  return features;
}

// Of the features whose removal ends the failure, that of the highest tier, whose loss hides the
// least. Failing that, one that could not be shrunk away, but no container, protocol or dtype,
// which may be the last one left.
std::string feature_to_blame(const shrink::Result& shrunk) {
  const random::Features failing = random::features_of(shrunk.least.checkpoint);
  std::string blamed;
  for (const shrink::Cure& cure : shrunk.cures) {
    if (cure.trait == shrink::Trait::Item && !blamed.empty()) break;
    const std::string lost = rarest_of(failing, random::features_of(cure.passing.checkpoint));
    if (!lost.empty() && (blamed.empty() || tags::tier_of({lost}) > tags::tier_of({blamed}))) {
      blamed = lost;
    }
  }
  if (!blamed.empty()) return blamed;
  return rarest_of(without_dtypes(failing),
                   {"zip", "legacy", "protocol-2", "protocol-3", "protocol-4", "protocol-5"});
}

// Equal words or an equal diagnosis show one bug. A bare wrong or missing tensor could be any.
bool is_telling(const Outcome& outcome) {
  return !outcome.wording.words.empty() || outcome.verdict == Verdict::Timeout ||
         std::ranges::count(outcome.mistakes, Fit::Close, &Mistake::fit) != 0;
}

class Explorer {
 public:
  Explorer(const Implementation& implementation, const Search& search, Pace pace)
      : implementation_(implementation),
        search_(search),
        pace_(std::move(pace)),
        allowed_(allowed_features(implementation)) {}

  Exploration run(const std::function<void(Discovery)>& found) {
    for (uint64_t next = 0; next < search_.count;) {
      std::optional<Discovery> discovery = next_failure(next);
      if (!discovery) break;
      next = discovery->index - search_.first + 1;
      summary_.tried = next;
      if (!shrink_and_keep(*discovery)) {
        ++summary_.repeats;
        continue;
      }
      ++summary_.discoveries;
      found(std::move(*discovery));
      if (!search_.keeps_going) break;
    }
    return summary_;
  }

 private:
  struct Known {
    std::string name;
    Outcome outcome;
    std::optional<shrink::Trait> cure;
    random::Features others;  // Its features, but for the dtypes.
    bool avoided = false;     // If not, it will come again.

    bool is_like(const Known& later) const {
      if (cure != later.cure) return false;
      // A reader has one table of dtypes, and its message names the one that is not in it.
      if (cure == shrink::Trait::Dtype && others == later.others) {
        return outcome.symptom == later.outcome.symptom &&
               is_worded_alike(outcome.wording, later.outcome.wording, Globals::Ignore);
      }
      return (!later.avoided || is_telling(outcome)) && fails_alike(outcome, later.outcome);
    }
  };

  // Without shrinking it.
  bool is_surely_known(const Outcome& outcome) const {
    return std::ranges::any_of(known_, [&](const Known& known) {
      return !known.avoided && is_telling(known.outcome) && fails_alike(known.outcome, outcome);
    });
  }

  std::optional<Discovery> next_failure(uint64_t from) {
    Pace pace = pace_;
    if (pace.time_limit) {
      *pace.time_limit -= std::chrono::duration<double>(Clock::now() - start_).count();
      if (*pace.time_limit <= 0) return std::nullopt;
    }
    if (pace.progress) {
      pace.progress = [&](size_t done, size_t) { pace_.progress(from + done, search_.count); };
    }
    std::mutex mutex;
    std::optional<Discovery> discovery;
    std::vector<uint64_t> repeats;
    const auto task = [&](Adapter& adapter, size_t number) {
      const uint64_t index = search_.first + from + number;
      Result result =
          try_checkpoint(adapter, random::random_checkpoint(search_.seed, index, allowed_),
                         fmt::format("explore-{}-{}", search_.seed, index));
      if (!is_failure(result.outcome.verdict)) return true;
      const std::scoped_lock lock(mutex);
      if (is_surely_known(result.outcome)) {
        repeats.push_back(index);
        return true;
      }
      if (!discovery || index < discovery->index) {
        discovery = {
            .index = index, .avoided_before = summary_.avoided, .result = std::move(result)};
      }
      return false;
    };
    summary_.tried =
        from + run_tasks(implementation_, pace, search_.count - from, task, &summary_.faults);
    summary_.repeats += std::ranges::count_if(
        repeats, [&](uint64_t index) { return !discovery || index < discovery->index; });
    return discovery;
  }

  // False if the failure turns out to be a known one.
  bool shrink_and_keep(Discovery& discovery) {
    Adapter adapter(implementation_);
    const Checkpoint found = random::random_checkpoint(search_.seed, discovery.index, allowed_);
    const Outcome first = discovery.result.outcome;
    const std::string name = discovery.result.item.id;
    const auto trial = [&](const shrink::Sample& sample) {
      return trial_of(first, try_checkpoint(adapter, sample.checkpoint, name).outcome);
    };
    shrink::Result shrunk = shrink::shrink(
        {found}, trial,
        {.most_tries = first.verdict == Verdict::Timeout ? kTriesOnTimeout : kExploreTries,
         .admits = [&](const auto& sample) {
           return random::is_within(sample.checkpoint, allowed_);
         }});
    if (Result again = try_checkpoint(adapter, shrunk.least.checkpoint, name);
        is_failure(again.outcome.verdict)) {
      discovery.result = std::move(again);
    } else {
      shrunk = {.least = {found}};
      discovery.result.outcome.advice = "it passed on another try, so the failure comes and goes";
    }
    if (!shrunk.cures.empty()) discovery.cure = shrunk.cures.front().step;
    if (search_.keeps_going && !steer_round(shrunk, discovery)) return false;
    discovery.tensors_before = distinct_tensors(found.graph, found.root).size();
    keep(shrunk.least, discovery);
    return true;
  }

  bool steer_round(const shrink::Result& shrunk, Discovery& discovery) {
    discovery.feature = feature_to_blame(shrunk);
    Known now{.name = discovery.result.item.id,
              .outcome = discovery.result.outcome,
              .others = without_dtypes(random::features_of(shrunk.least.checkpoint)),
              .avoided = !discovery.feature.empty()};
    if (!shrunk.cures.empty()) now.cure = shrunk.cures.front().trait;
    if (now.avoided) {
      allowed_.erase(discovery.feature);
      summary_.avoided.push_back(discovery.feature);
    }
    const auto like = std::ranges::find_if(known_, [&](const Known& k) { return k.is_like(now); });
    const bool is_new = like == known_.end();
    if (!is_new) now.name = like->name;
    if (!is_new && now.avoided) summary_.also_with[now.name].push_back(discovery.feature);
    known_.push_back(std::move(now));
    return is_new;
  }

  void keep(const shrink::Sample& least, Discovery& discovery) const {
    corpus::Case& item = discovery.result.item;
    if (!search_.folder.empty()) std::filesystem::create_directories(search_.folder);
    const Reproducer files(search_.folder / (item.id + ".pt"));
    item.expression = files.write(least, "Written by ptspec explore.");
    item.file = files.file;
    item.json = files.json;
    discovery.python = files.python;
    discovery.tensors = distinct_tensors(least.checkpoint.graph, least.checkpoint.root).size();
    const std::string options = shrink::save_options(least);
    discovery.failing = shrink::python_expression(least.checkpoint, shrink::Detail::Brief) +
                        (options.empty() ? "" : " with " + options);
  }

  const Implementation& implementation_;
  const Search& search_;
  Pace pace_;
  Clock::time_point start_ = Clock::now();
  random::Features allowed_;
  std::vector<Known> known_;
  Exploration summary_;
};

}  // namespace

Exploration explore(const Implementation& implementation, const Search& search, const Pace& pace,
                    const std::function<void(Discovery)>& found) {
  const Supervisor supervisor;
  return Explorer(implementation, search, pace).run(found);
}

}  // namespace ptspec::runner
