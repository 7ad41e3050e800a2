#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "conformance/runner/adapter/adapter.h"

namespace ptspec::runner {

struct Pace {
  size_t jobs = 1;
  std::optional<double> time_limit;  // Seconds after which no more tasks are started.
  std::function<void(size_t done, size_t total)> progress;  // Called by one thread at a time.
};

// Does tasks 0 to count - 1 on several threads, each with an Adapter of its own. Tasks start in
// order, and none starts after one has given false or thrown. Gives how many were done, and
// adds to `faults` what the adapters did wrong between the tasks and after them.
size_t run_tasks(const Implementation& implementation, const Pace& pace, size_t count,
                 const std::function<bool(Adapter& adapter, size_t index)>& task,
                 std::vector<AdapterFault>* faults = nullptr);

}  // namespace ptspec::runner
