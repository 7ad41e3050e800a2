#include "conformance/runner/adapter/meter.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>

namespace ptspec::runner {
namespace {

constexpr int kCannotRun = 127;  // As in a shell.
#ifdef __APPLE__
constexpr uint64_t kBytesPerUnitOfRss = 1;
#else
constexpr uint64_t kBytesPerUnitOfRss = 1024;
#endif

double seconds_in(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

}  // namespace

Words metered(const Words& command, const std::filesystem::path& ptspec,
              const std::filesystem::path& record) {
  Words words = {ptspec.string(), std::string(kMeterArgument), record.string()};
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

std::optional<Cost> read_cost(const std::filesystem::path& record) {
  Cost cost;
  if (std::ifstream(record) >> cost.seconds >> cost.bytes) return cost;
  return std::nullopt;
}

int run_meter(const char* record, char** command) {
  // A fork has only the pages that we wrote; posix_spawn would count our libraries too.
  const pid_t child = fork();
  if (child == 0) execvp(command[0], command);
  int status = 0;
  rusage usage{};
  if (child <= 0 || wait4(child, &status, 0, &usage) < 0) {
    std::perror(command[0]);
    return kCannotRun;
  }
  std::ofstream(record) << seconds_in(usage.ru_utime) + seconds_in(usage.ru_stime) << ' '
                        << static_cast<uint64_t>(usage.ru_maxrss) * kBytesPerUnitOfRss << '\n';
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  std::raise(WTERMSIG(status));
  return kCannotRun;
}

}  // namespace ptspec::runner
