#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "conformance/runner/adapter/words.h"

namespace ptspec::runner {

using Clock = std::chrono::steady_clock;

inline Clock::time_point after_seconds(double seconds) {
  return Clock::now() +
         std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

// A child in a process group of its own, all of which dies with this object.
class Process {
 public:
  enum class Event : uint8_t { Output, Exit, Timeout };

  // Throws Error::usage if the program cannot be started.
  explicit Process(const Words& command);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  // A child that no longer listens is no error here: next() will tell what became of it.
  void send(std::string_view line);
  void close_input() { input_ = Descriptor(); }

  // Waits until standard output has more, which it appends to `output`, or until all is read from
  // a child that has ended.
  Event next(Clock::time_point deadline, std::string& output);

  // Appends what standard output has, and does not wait.
  void read_waiting(std::string& output);

  // After Event::Exit. The code is absent if a signal ended it.
  std::optional<int> exit_code() const;
  std::string ending() const;  // "exit code 2", "signal 11 (Segmentation fault)"

  // The start and the end of standard error since the last call.
  std::string take_errors();

 private:
  bool has_ended();
  void read_errors();

  pid_t pid_ = 0;
  Descriptor input_;
  Descriptor output_;
  Descriptor errors_;
  std::string error_text_;
  bool ended_ = false;
  bool signalled_ = false;
  int status_ = 0;
};

}  // namespace ptspec::runner
