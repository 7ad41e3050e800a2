#include "conformance/runner/adapter/supervisor.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

#include "reference/support/error.h"

namespace ptspec::runner {
namespace {

std::atomic<int> caught_signal = 0;

void note_signal(int signal) { caught_signal = signal; }

// None where there is no /proc.
std::set<pid_t> own_children() {
  std::set<pid_t> children;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", absent)) {
    // "PID (NAME) STATE PARENT ...", where the name may hold anything.
    std::string stat;
    if (!std::getline(std::ifstream(entry.path() / "stat"), stat, '\0')) continue;
    pid_t pid = 0;
    pid_t parent = 0;
    char state = 0;
    std::istringstream(stat) >> pid;
    std::istringstream(stat.substr(stat.rfind(')') + 1)) >> state >> parent;
    if (parent == getpid()) children.insert(pid);
  }
  return children;
}

bool has_children() {
  siginfo_t child{};
  return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

// Those that left their process group. Each death may hand us the next generation.
void kill_orphans(const std::set<pid_t>& spared) {
  for (bool killed = true; killed && has_children();) {
    killed = false;
    for (const pid_t child : own_children()) {
      if (spared.contains(child) || kill(child, SIGKILL) != 0) continue;
      waitpid(child, nullptr, 0);
      killed = true;
    }
  }
}

}  // namespace

Supervisor::Supervisor() {
  if (has_children()) inherited_ = own_children();
#ifdef __linux__
  prctl(PR_SET_CHILD_SUBREAPER, 1);
#endif
  // An adapter that crashes on a hundred cases must not leave a hundred core files.
  if (rlimit core{}; getrlimit(RLIMIT_CORE, &core) == 0) {
    core.rlim_cur = 0;
    setrlimit(RLIMIT_CORE, &core);
  }
  const auto handle = [this](int signal, void (*handler)(int)) {
    struct sigaction action{};
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, &previous_[signal]);
  };
  handle(SIGPIPE, SIG_IGN);
  handle(SIGCHLD, SIG_DFL);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    handle(signal, note_signal);
    if (previous_[signal].sa_handler == SIG_IGN) sigaction(signal, &previous_[signal], nullptr);
  }
}

Supervisor::~Supervisor() {
  kill_orphans(inherited_);
  for (const auto& [signal, action] : previous_) sigaction(signal, &action, nullptr);
  if (caught_signal != 0) raise(caught_signal);
}

void Supervisor::throw_if_interrupted() {
  if (caught_signal != 0) throw std::runtime_error("interrupted");
}

ScratchFolder::ScratchFolder() {
  std::string name = (std::filesystem::temp_directory_path() / "ptspec-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) {
    throw Error::io(fmt::format("could not make {}: {}", name, std::strerror(errno)));
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace ptspec::runner
