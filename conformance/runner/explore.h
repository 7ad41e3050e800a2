#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "conformance/runner/pool.h"
#include "conformance/runner/report/report.h"

// Looks for failures beyond the corpus, in random checkpoints.
namespace ptspec::runner {

struct Search {
  uint64_t seed = 0;
  uint64_t first = 0;  // Of the seed's series.
  uint64_t count = 0;
  std::filesystem::path folder;  // Receives the files of a discovery.
};

struct Discovery {
  uint64_t index = 0;
  size_t tensors_before = 0;
  size_t tensors = 0;
  Result result;  // Of the shrunk checkpoint, whose expression is the Python that saves it.
  std::filesystem::path python;
};

struct Exploration {
  size_t tried = 0;
  std::optional<Discovery> discovery;
};

// The first failure of the series is found whatever the number of jobs.
Exploration explore(const Implementation& implementation, const Search& search, const Pace& pace);

}  // namespace ptspec::runner
