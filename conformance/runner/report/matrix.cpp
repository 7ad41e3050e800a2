#include "conformance/runner/report/matrix.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>
#include <tuple>

namespace ptspec::runner {
namespace {

using corpus::Tier;

bool is_graver(const Outcome& a, const Outcome& b) {
  return std::tie(a.verdict, a.level) < std::tie(b.verdict, b.level);
}

void add_row(MatrixSection& section, MatrixRow row, std::span<const Report> reports,
             const std::function<bool(const corpus::Case&)>& counts) {
  for (const Report& report : reports) {
    Cell& cell = row.cells.emplace_back();
    for (const Result& result : report.results) {
      if (!counts(result.item)) continue;
      ++cell.total;
      if (result.outcome.verdict == Verdict::Pass) {
        ++cell.passed;
      } else if (cell.worst == nullptr || is_graver(result.outcome, cell.worst->outcome)) {
        cell.worst = &result;
      }
    }
  }
  if (std::ranges::any_of(row.cells, &Cell::total)) section.rows.push_back(std::move(row));
}

MatrixSection features_of_tier(std::span<const Report> reports, Tier tier) {
  MatrixSection section{fmt::format("Features, {}", to_string(tier))};
  std::set<std::string> seen;
  for (const Report& report : reports) {
    for (const corpus::FeatureTag& tag : report.features) {
      if (tag.tier != tier || !seen.insert(tag.name).second) continue;
      add_row(section, {tag.name, tag.meaning}, reports, [&](const corpus::Case& item) {
        return item.expect != corpus::Expect::Invalid && item.tier == tier &&
               item.has_feature(tag.name);
      });
    }
  }
  return section;
}

}  // namespace

std::string Cell::text() const {
  if (total == 0) return "";
  if (worst == nullptr) return fmt::format("{}/{}", passed, total);
  // A file that holds the right value is not what most people mean by wrong.
  const Outcome& outcome = worst->outcome;
  if (outcome.level >= Level::Value) {
    return fmt::format("{}/{} level {}", passed, total, name_of(*outcome.level));
  }
  return fmt::format("{}/{} {}", passed, total, name_of(outcome.verdict));
}

std::vector<MatrixSection> matrix_of(std::span<const Report> reports) {
  std::vector<MatrixSection> sections = {{"Tiers"}};
  for (const Tier tier : {Tier::Core, Tier::Extended, Tier::Exotic}) {
    add_row(sections[0], {std::string(to_string(tier)), "Files that may be read."}, reports,
            [&](const corpus::Case& item) {
              return item.expect != corpus::Expect::Invalid && item.tier == tier;
            });
    sections.push_back(features_of_tier(reports, tier));
  }
  add_row(sections[0], {"invalid files", "Files that must be refused."}, reports,
          [](const corpus::Case& item) { return item.expect == corpus::Expect::Invalid; });
  std::erase_if(sections, [](const MatrixSection& section) { return section.rows.empty(); });
  return sections;
}

}  // namespace ptspec::runner
