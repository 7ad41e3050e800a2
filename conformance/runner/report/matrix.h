#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "conformance/runner/report/report.h"

// Implementations side by side: a column for each, and a row for each tier and feature.
namespace ptspec::runner {

struct Cell {
  size_t total = 0;
  size_t passed = 0;
  // The gravest result that is not a pass.
  const Result* worst = nullptr;

  std::string text() const;  // "3/4 wrong"; empty if there is no case.
};

struct MatrixRow {
  std::string name;
  std::string meaning;
  std::vector<Cell> cells;
};

struct MatrixSection {
  std::string title;
  std::vector<MatrixRow> rows;
};

// The tiers first, then the features of each tier. A case counts under the features of its own
// tier, so that an exotic failure does not stain float32. Invalid files have a row of their own.
std::vector<MatrixSection> matrix_of(std::span<const Report> reports);

}  // namespace ptspec::runner
