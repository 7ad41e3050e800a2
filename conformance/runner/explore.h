#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "conformance/runner/pool.h"
#include "conformance/runner/report/report.h"

// Looks for failures beyond the corpus, in random checkpoints.
namespace ptspec::runner {

struct Search {
  uint64_t seed = 0;
  uint64_t first = 0;  // Of the seed's series.
  uint64_t count = 0;
  bool keeps_going = false;
  std::filesystem::path folder;  // Receives the files of each discovery.
};

struct Discovery {
  uint64_t index = 0;
  std::vector<std::string> avoided_before;  // They decide, with the seed, what the index means.
  size_t tensors_before = 0;
  size_t tensors = 0;
  Result result;        // Of the shrunk checkpoint, whose expression is the Python that saves it.
  std::string failing;  // The same in a line.
  std::string cure;     // The most telling step that ends the failure, if one does.
  std::string feature;  // What the search avoids from here on; empty if no feature is to blame.
  std::filesystem::path python;
};

struct Exploration {
  size_t tried = 0;
  size_t discoveries = 0;
  size_t repeats = 0;  // Checkpoints that failed as an earlier one did.
  std::vector<std::string> avoided;
  // For a discovery, the other features with which it came again.
  std::map<std::string, std::vector<std::string>> also_with;
  std::vector<AdapterFault> faults;
};

// `found` hears of the failures in the order of the series, whatever the number of jobs.
Exploration explore(const Implementation& implementation, const Search& search, const Pace& pace,
                    const std::function<void(Discovery)>& found);

}  // namespace ptspec::runner
