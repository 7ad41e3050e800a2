#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>

#include "conformance/runner/adapter/supervisor.h"
#include "conformance/runner/problem.h"

namespace ptspec::runner {

struct ShrinkBudget {
  size_t most_runs = 0;  // All of them, from the one on the user's file to the one on the result.
  std::optional<double> seconds;
};

// Shrinks a user's file while a program shows a problem with it. The program sees only copies,
// under the name of the original. A Supervisor must outlive this.
class FileShrinker {
 public:
  // Hears, before each run, of its number and of the bytes of the best file so far.
  using Watcher = std::function<void(size_t run, uint64_t best_bytes)>;

  FileShrinker(Problem& problem, std::filesystem::path name, Watcher watcher);

  // Throws Error::usage if the file does not show the problem, or if every file does.
  shrink::Result run(const BlobPtr& file, const ShrinkBudget& budget);

  // After run(), whether the problem shows once more, in a file of this name.
  bool confirms(const shrink::Sample& sample, const std::filesystem::path& name);

  // Also after run() has thrown. Absent until a step has held.
  const std::optional<shrink::Sample>& best() const { return best_; }
  size_t runs() const { return runs_; }

 private:
  shrink::Trial try_sample(const shrink::Sample& sample);
  bool needs_a_tensor();

  Problem& problem_;
  std::filesystem::path name_;
  Watcher watcher_;
  std::optional<shrink::Sample> best_;
  uint64_t best_bytes_ = 0;
  size_t runs_ = 0;
};

}  // namespace ptspec::runner
