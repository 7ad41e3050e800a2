#pragma once

#include <filesystem>
#include <vector>

#include "conformance/corpus/corpus.h"
#include "conformance/runner/adapter/implementation.h"
#include "conformance/runner/pool.h"
#include "conformance/runner/report/growth.h"

// Runs a reader on the cases that come in two sizes, one process at a time.
namespace ptspec::runner {

// Unless a timeout is given. The reader that this looks for is a slow one.
inline constexpr double kGrowthTimeout = 120;

struct GrowthPlan {
  corpus::Case start;
  std::vector<std::pair<corpus::Case, corpus::Case>> series;  // The smallest and largest of each.
};

// Throws Error::usage if the corpus lacks such cases, as an export may.
GrowthPlan plan_growth(const corpus::Corpus& corpus);

// `ptspec` is this program, which is also the meter. Of `pace`, only the progress is used.
Growth measure_growth(const Implementation& implementation, const GrowthPlan& plan,
                      const std::filesystem::path& ptspec, const Pace& pace);

}  // namespace ptspec::runner
