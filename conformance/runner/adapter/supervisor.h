#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <map>
#include <set>

namespace ptspec::runner {

// Lives around all the Processes of a run, and sees that nothing of them outlasts it. It turns an
// interrupt into an exception, so that destructors run, and then dies by the same signal.
class Supervisor {
 public:
  Supervisor();
  ~Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  static void throw_if_interrupted();

 private:
  std::map<int, struct sigaction> previous_;
  std::set<pid_t> inherited_;  // Children of a shell that became this program; not ours to kill.
};

// An empty temporary folder, removed with all that is in it.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace ptspec::runner
