#include "conformance/runner/report/next_steps.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace ptspec::runner {
namespace {

using Names = std::set<std::string>;

// Covers the refusals with few features, taking first those that the reader is seen to lack.
class Declaration {
 public:
  explicit Declaration(const Report& report)
      : report_(report), names_(report.unsupported.begin(), report.unsupported.end()) {
    for (const Result& result : report.results) {
      if (result.outcome.verdict == Verdict::Refused) left_.push_back(&result);
      if (result.outcome.verdict != Verdict::Pass || result.item.expect != corpus::Expect::Valid)
        continue;
      for (const std::string& feature : result.item.features) ++passes_[feature];
    }
    for (std::string feature; !(feature = best_feature()).empty();) {
      names_.insert(feature);
      covered_ += std::erase_if(
          left_, [&](const Result* result) { return result->item.has_feature(feature); });
    }
  }

  size_t covered() const { return covered_; }

  std::string option() const {
    Names words = names_;
    for (const corpus::Tier tier : {corpus::Tier::Extended, corpus::Tier::Exotic}) {
      Names of_tier;
      for (const corpus::FeatureTag& tag : report_.features) {
        if (tag.tier == tier) of_tier.insert(tag.name);
      }
      if (of_tier.empty() || !std::ranges::includes(words, of_tier)) continue;
      std::erase_if(words, [&](const std::string& word) { return of_tier.contains(word); });
      words.insert(fmt::format("tier:{}", to_string(tier)));
    }
    return "--unsupported " + shell_quote(fmt::format("{}", fmt::join(words, ",")));
  }

 private:
  // Empty if every feature of the remaining refusals mostly passes.
  std::string best_feature() {
    struct Count {
      size_t refusals = 0;
      size_t blamed = 0;  // Those whose cause is about the feature.
    };
    std::map<std::string, Count> counts;
    for (const Result* result : left_) {
      for (const std::string& feature : result->item.features) {
        ++counts[feature].refusals;
        counts[feature].blamed +=
            std::ranges::count(report_.causes.at(result->cause.value()).features, feature);
      }
    }
    std::erase_if(counts,
                  [&](const auto& each) { return passes_[each.first] > 2 * each.second.blamed; });
    const auto best = std::ranges::max_element(counts, {}, [&](const auto& each) {
      return std::tuple(passes_[each.first] == 0 && each.second.blamed > 0, each.second.blamed,
                        each.second.refusals);
    });
    return best == counts.end() ? "" : best->first;
  }

  const Report& report_;
  Names names_;
  std::vector<const Result*> left_;
  std::map<std::string, size_t> passes_;
  size_t covered_ = 0;
};

std::string with_count(const Group& group) {
  return fmt::format("{} ({})", group.cause->title, cases_of(group));
}

std::string with_wins(const Group& group) {
  const size_t wins = std::min(group.cause->wins, group.results.size());
  if (wins == group.results.size()) return with_count(group);
  return fmt::format("{} ({}, and {} more that have another cause too)", group.cause->title,
                     counted(wins, "case"), group.results.size() - wins);
}

// A case has one cause. Those of the corpus test one thing each, but a user's file may show more.
void add_other_symptoms(const Result& result, std::vector<std::string>& items) {
  if (result.known || !result.item.expression.empty()) return;
  std::map<std::string, size_t> counts;
  for (const TensorFailure& tensor : result.outcome.tensors) {
    if (!tensor.other_symptom.empty()) ++counts[tensor.other_symptom];
  }
  for (const auto& [symptom, count] : counts) {
    items.push_back(fmt::format("{} ({} of {}, which may be another bug)", symptom,
                                counted(count, "tensor"), result.item.id));
  }
}

}  // namespace

std::vector<NextStep> next_steps(const Report& report) {
  std::vector<NextStep> steps = {{"Fix the silent bugs, which raise no error"},
                                 {"Fix the crashes and hangs"},
                                 {"Add what it lacks; the first would win the most cases"}};
  std::vector<Group> lacks;
  for (Group& group : group_failures(report, Known::Omit)) {
    if (group.cause->verdict == Verdict::Refused) {
      lacks.push_back(std::move(group));
    } else {
      steps[is_silent(group.cause->verdict) ? 0 : 1].items.push_back(with_count(group));
    }
  }
  for (const Result& result : report.results) add_other_symptoms(result, steps[0].items);
  if (report.role == Role::Writer) steps[0].heading = "Fix what it writes";
  std::ranges::stable_sort(lacks, std::greater(),
                           [](const Group& group) { return group.cause->wins; });
  for (const Group& group : lacks) steps[2].items.push_back(with_wins(group));
  std::erase_if(steps, [](const NextStep& step) { return step.items.empty(); });

  const bool refuses = std::ranges::any_of(report.results, [](const Result& result) {
    return result.outcome.verdict == Verdict::Refused && !result.known;
  });
  // A reader that reads nothing has nothing to declare.
  if (const Declaration declaration(report);
      refuses && declaration.covered() > 0 &&
      report.count(Verdict::Pass) > report.count_empty_passes()) {
    const size_t others = report.count(Verdict::Refused) - declaration.covered();
    steps.push_back(
        {.heading = fmt::format(
             "Declare the rest. This covers {}{}", counted(declaration.covered(), "refusal"),
             others > 0 ? fmt::format("; the other {} can go in a --baseline", others) : ""),
         .option = declaration.option()});
  }
  return steps;
}

}  // namespace ptspec::runner
