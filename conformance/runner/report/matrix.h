#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "conformance/runner/report/report.h"

// The two tables that set implementations side by side: their scores, and their features.
namespace ptspec::runner {

struct Cell {
  std::string text;  // "4 pass, 2 wrong"; empty if there is no case.
  // The gravest verdict that the row answers for. Absent if other causes hide it.
  std::optional<Verdict> verdict;
  const Result* failure = nullptr;  // One with that verdict, or else with another cause.
};

struct MatrixRow {
  std::string name;
  std::string meaning;
  std::vector<Cell> cells;  // One for each report.
};

struct MatrixSection {
  std::string title;
  std::vector<MatrixRow> rows;
};

inline constexpr std::string_view kScoreLegend =
    "Refusing a file proves nothing unless the reader reads its control, the nearest valid file. "
    "Such empty passes are left out of the score.";
inline constexpr std::string_view kFeatureLegend =
    "A cell counts the cases that have the feature and are of its tier, by verdict. A failure "
    "whose "
    "cause is not about this feature is counted as blocked, and says nothing against it.";

// A row for each tier, one for the invalid files, and one for the causes.
MatrixSection scores_of(std::span<const Report> reports);

// A section for each tier.
std::vector<MatrixSection> features_of(std::span<const Report> reports);

}  // namespace ptspec::runner
