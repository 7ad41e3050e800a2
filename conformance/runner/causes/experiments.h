#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "conformance/runner/adapter/adapter.h"
#include "conformance/runner/adapter/supervisor.h"
#include "conformance/runner/causes/traits.h"
#include "conformance/runner/report/report.h"

// Runs of a reader beyond the chosen cases. They explain verdicts, and never change one.
namespace ptspec::runner {

inline constexpr size_t kDefaultExperiments = 2'000;

struct Budget {
  size_t runs = kDefaultExperiments;
  std::optional<double> seconds;  // After which no run is started.
};

// A file as a report shows it.
struct Specimen {
  Traits traits;
  std::string digest;
  std::string brief;  // Python: {'w': t.t()}
  std::string exact;  // The same with its values and sizes.
  std::string step;  // For one that passes, the change that made it: "make the tensors contiguous".
};

struct Reduction {
  Specimen least;  // The smallest file found that fails alike.
  // Set when saving the file again ends the failure. Then `least` is the file itself.
  bool is_in_bytes = false;
  std::vector<Specimen> passing;  // Each is one step from it.
};

class Laboratory {
 public:
  Laboratory(const Implementation& implementation, const Budget& budget);

  // Absent once the budget is spent.
  std::optional<Outcome> run(const corpus::Case& item, const corpus::Answer& answer);

  // Absent too if the file is invalid or large, if the reader hangs on it, or if it fails in
  // another way when we save it again. No step may give the file one of `barred`.
  std::optional<Reduction> reduce(const Result& failure, const Traits& barred);

  const Experiments& spent() const { return spent_; }

 private:
  bool may_run();
  const Outcome* outcome_of(const std::filesystem::path& file, const Traits& barred);

  Adapter adapter_;
  std::optional<Clock::time_point> deadline_;
  Experiments spent_;
  ScratchFolder folder_;
  struct Tried {
    Traits traits;
    std::optional<Outcome> outcome;
  };
  std::map<std::string, Tried> tried_;  // By the file's digest, as many reductions converge.
};

}  // namespace ptspec::runner
