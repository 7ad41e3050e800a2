#pragma once

#include <filesystem>
#include <optional>

#include "reference/io/named_drafts.h"
#include "reference/io/posix.h"

namespace ptspec {

// A file that will replace `target`, and that vanishes unless publish() is reached.
//
// Where the file system allows, it has no name until then, so that nothing is left even after
// SIGKILL. Elsewhere it has a hidden name, which outlives a signal unless the
// program calls remove_named_drafts().
class Draft {
 public:
  enum class Naming : bool { WhenPublished, AtOnce };

  explicit Draft(const std::filesystem::path& target, Naming naming = Naming::WhenPublished);
  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  const Descriptor& file() const { return *file_; }
  void publish();

 private:
  std::filesystem::path given_;   // For messages.
  std::filesystem::path target_;  // With symbolic links followed.
  std::filesystem::path hidden_;
  std::optional<Descriptor> file_;
  bool named_ = false;
};

}  // namespace ptspec
