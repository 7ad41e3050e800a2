#include "conformance/runner/adapter/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <mutex>
#include <thread>
#include <vector>

#include "conformance/runner/adapter/supervisor.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

extern char** environ;

namespace ptspec::runner {
namespace {

using namespace std::chrono_literals;

constexpr size_t kErrorsKept = 2048;  // At each end.
constexpr auto kLongestNap = 20ms;

struct Pipe {
  Descriptor read;
  Descriptor write;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) {
    throw Error::io(fmt::format("could not make a pipe: {}; lower --jobs", std::strerror(errno)));
  }
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor without_blocking(Descriptor end) {
  fcntl(end.get(), F_SETFL, O_NONBLOCK);
  return end;
}

// True if there was something to append. Closes `from` at its end.
bool read_some(Descriptor& from, std::string& to) {
  if (!from) return false;
  std::array<char, 65536> buffer;
  const ssize_t count = read(from.get(), buffer.data(), buffer.size());
  if (count > 0) to.append(buffer.data(), static_cast<size_t>(count));
  if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) from = Descriptor();
  return count > 0;
}

std::string advice_on_starting(const std::string& program, int error) {
  const bool exists = access(program.c_str(), F_OK) == 0;
  if (error == ENOENT && exists && program.find('/') == std::string::npos) {
    return "to run the file in this folder, put ./ before its name";
  }
  if (error == ENOENT && exists) return "check the interpreter on its #! line, and its line ends";
  if (error == ENOENT && program.find_first_of("=$~") != std::string::npos) {
    return "the command runs without a shell, so use env NAME=VALUE PROGRAM, or sh -c";
  }
  if (error == ENOENT) return "check the path, or put the program on PATH";
  return "make it executable, or name its interpreter first, as in 'python3 adapter.py'";
}

pid_t spawn(Words command, const std::array<int, 3>& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int target = 0;
  for (const int stream : streams) posix_spawn_file_actions_adddup2(&actions, stream, target++);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t ignored_here;
  sigemptyset(&ignored_here);
  sigaddset(&ignored_here, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &ignored_here);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  std::vector<char*> argv;
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return pid;
  throw Error::usage(fmt::format("cannot start the adapter {}: {}; {}", repr(command[0], 200),
                                 std::strerror(error), advice_on_starting(command[0], error)));
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

Process::Process(const Words& command) {
  // Until it is marked close-on-exec, a new pipe would leak into another thread's child.
  static std::mutex spawning;
  const std::scoped_lock lock(spawning);
  Pipe input = make_pipe();
  Pipe output = make_pipe();
  Pipe errors = make_pipe();
  pid_ = spawn(command, {input.read.get(), output.write.get(), errors.write.get()});
  input_ = without_blocking(std::move(input.write));
  output_ = without_blocking(std::move(output.read));
  errors_ = without_blocking(std::move(errors.read));
}

Process::~Process() {
  // The child is reaped only now, so its id cannot have passed to another process.
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) continue;
  while (waitpid(-pid_, nullptr, 0) > 0) continue;
}

void Process::send(std::string_view line) {
  if (write(input_.get(), line.data(), line.size()) < 0) close_input();
}

bool Process::has_ended() {
  siginfo_t child{};
  if (!ended_ && waitid(P_PID, static_cast<id_t>(pid_), &child, WEXITED | WNOHANG | WNOWAIT) == 0 &&
      child.si_pid != 0) {
    ended_ = true;
    signalled_ = child.si_code != CLD_EXITED;
    status_ = child.si_status;
  }
  return ended_;
}

void Process::read_errors() {
  constexpr std::string_view kGap = "\n...\n";
  if (read_some(errors_, error_text_) && error_text_.size() > 2 * kErrorsKept + kGap.size()) {
    error_text_.replace(kErrorsKept, error_text_.size() - 2 * kErrorsKept, kGap);
  }
}

Process::Event Process::next(Clock::time_point deadline, std::string& output) {
  // The end of the pipes does not tell the end of the child: it may close them and go on, or leave
  // them open in a child of its own.
  for (std::chrono::microseconds nap = 50us;;) {
    Supervisor::throw_if_interrupted();
    const bool ended = has_ended();
    if (!ended && Clock::now() >= deadline) return Event::Timeout;
    read_errors();
    if (read_some(output_, output)) return Event::Output;
    if (ended) return Event::Exit;
    if (output_ || errors_) {
      std::array<pollfd, 2> pipes{{{output_.get(), POLLIN, 0}, {errors_.get(), POLLIN, 0}}};
      poll(pipes.data(), pipes.size(), static_cast<int>(kLongestNap.count()));
    } else {
      std::this_thread::sleep_for(nap);
      nap = std::min<std::chrono::microseconds>(2 * nap, kLongestNap);
    }
  }
}

void Process::read_waiting(std::string& output) { read_some(output_, output); }

std::optional<int> Process::exit_code() const {
  return signalled_ ? std::nullopt : std::optional(status_);
}

std::string Process::ending() const {
  if (signalled_) return fmt::format("signal {} ({})", status_, strsignal(status_));
  return fmt::format("exit code {}", status_);
}

std::string Process::take_errors() {
  read_errors();
  return std::exchange(error_text_, {});
}

}  // namespace ptspec::runner
