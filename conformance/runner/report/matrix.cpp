#include "conformance/runner/report/matrix.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace ptspec::runner {
namespace {

using corpus::Expect;
using corpus::Tier;
using Results = std::vector<const Result*>;

constexpr std::array<Tier, 3> kTiers = {Tier::Core, Tier::Extended, Tier::Exotic};

template <class Counts, class MakeCell>
void add_row(MatrixSection& section, MatrixRow row, std::span<const Report> reports, Counts counts,
             MakeCell make_cell) {
  bool has_cases = false;
  for (const Report& report : reports) {
    Results results;
    for (const Result& result : report.results) {
      if (counts(result.item)) results.push_back(&result);
    }
    row.cells.push_back(results.empty() ? Cell() : make_cell(report, results));
    has_cases = has_cases || !results.empty();
  }
  if (has_cases) section.rows.push_back(std::move(row));
}

Cell score_cell(const Report& /*report*/, const Results& results) {
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(results, verdict,
                              [](const Result* result) { return result->outcome.verdict; });
  };
  const auto empty = std::ranges::count_if(results, &Result::empty_pass);
  const auto passed = count(Verdict::Pass) - empty;
  Cell cell{fmt::format("{} of {} pass", passed, results.size())};
  if (empty > 0) cell.text += fmt::format(", {} empty", empty);
  if (count(Verdict::Unsupported) > 0)
    cell.text += fmt::format(", {} unsupported", count(Verdict::Unsupported));
  if (passed == std::ssize(results)) cell.verdict = Verdict::Pass;
  return cell;
}

Cell causes_cell(const Report& report, const Results& /*results*/) {
  if (report.causes.empty()) return {"none", Verdict::Pass};
  const auto silent = std::ranges::count_if(report.causes, is_silent, &Cause::verdict);
  return {fmt::format("{} silent, {} other", silent, std::ssize(report.causes) - silent),
          std::ranges::min(report.causes, {}, &Cause::verdict).verdict};
}

// A file that holds the right value is not what most people mean by wrong.
std::string word_for(const Outcome& outcome) {
  if (outcome.verdict != Verdict::Wrong || outcome.level < Level::Value)
    return std::string(name_of(outcome.verdict));
  return fmt::format("only at level {}", name_of(*outcome.level));
}

Cell feature_cell(const Report& report, const Results& results, const std::string& feature) {
  std::map<std::pair<Verdict, std::string>, size_t> counts;
  size_t blocked = 0;
  Cell cell;
  for (const Result* result : results) {
    const Outcome& outcome = result->outcome;
    // A report of the first release does not say what a cause is about.
    const Cause* cause = result->cause ? &report.causes.at(*result->cause) : nullptr;
    const bool is_blocked =
        cause != nullptr
            ? !cause->example.empty() && std::ranges::count(cause->features, feature) == 0
        : outcome.verdict == Verdict::Unsupported && outcome.symptom != Symptom::Skipped
            ? std::ranges::count(report.unsupported, feature) == 0
            : result->empty_pass;
    if (is_blocked) {
      ++blocked;
      if (cell.failure == nullptr && cause != nullptr) cell.failure = result;
      continue;
    }
    ++counts[{outcome.verdict, word_for(outcome)}];
    if (cell.verdict && *cell.verdict <= outcome.verdict) continue;
    cell.verdict = outcome.verdict;
    if (cause != nullptr) cell.failure = result;
  }
  std::vector<std::string> parts;
  for (auto each = counts.rbegin(); each != counts.rend(); ++each)
    parts.push_back(fmt::format("{} {}", each->second, each->first.second));
  if (blocked > 0) parts.push_back(fmt::format("{} blocked", blocked));
  cell.text = fmt::format("{}{}", parts.size() == 1 && results.size() > 1 ? "all " : "",
                          fmt::join(parts, ", "));
  return cell;
}

}  // namespace

MatrixSection scores_of(std::span<const Report> reports) {
  MatrixSection section{"Score"};
  for (const Tier tier : kTiers) {
    const auto counts = [&](const corpus::Case& item) {
      return item.expect != Expect::Invalid && item.tier == tier;
    };
    add_row(section, {std::string(to_string(tier)), "Files that may be read."}, reports, counts,
            score_cell);
  }
  add_row(
      section, {"invalid files", "Files that must be refused."}, reports,
      [](const corpus::Case& item) { return item.expect == Expect::Invalid; }, score_cell);
  add_row(
      section, {"causes", "A silent one raises no error."}, reports,
      [](const corpus::Case& /*any*/) { return true; }, causes_cell);
  return section;
}

std::vector<MatrixSection> features_of(std::span<const Report> reports) {
  std::vector<MatrixSection> sections;
  std::set<std::string> seen;
  for (const Tier tier : kTiers) {
    MatrixSection section{fmt::format("Features, {}", to_string(tier))};
    for (const Report& each : reports) {
      for (const corpus::FeatureTag& tag : each.features) {
        if (tag.tier != tier || !seen.insert(tag.name).second) continue;
        const auto counts = [&](const corpus::Case& item) {
          return item.expect != Expect::Invalid && item.tier == tier && item.has_feature(tag.name);
        };
        add_row(section, {tag.name, tag.meaning}, reports, counts,
                [&](const Report& report, const Results& results) {
                  return feature_cell(report, results, tag.name);
                });
      }
    }
    if (!section.rows.empty()) sections.push_back(std::move(section));
  }
  return sections;
}

}  // namespace ptspec::runner
