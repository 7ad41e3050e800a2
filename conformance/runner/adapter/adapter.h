#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "conformance/runner/adapter/implementation.h"
#include "conformance/runner/adapter/output.h"
#include "conformance/runner/adapter/process.h"

namespace ptspec::runner {

struct Request {
  std::filesystem::path input;  // A checkpoint for a reader, a description for a writer.
  std::optional<std::filesystem::path> out;
  std::optional<std::string> key;
  uint64_t bytes = 0;  // About how many a right answer may spell out. More get more time and room.
};

// The process that answers one request: each value replaces its placeholder, or is appended.
Words command_for(const Words& pattern, const Request& request);

struct Reply {
  enum class Kind : uint8_t {
    Done,
    Refused,
    Ended,  // By a signal, or with an exit code that is no answer.
    Malformed,
    Flooded,
    StrayEnd,  // More "end" lines than requests.
    TimedOut,
  };

  Kind kind = Kind::Done;
  std::string trouble;  // One line, for the kinds from Ended on.
  std::string message;  // The adapter's own words.
  Output output;
  std::string ending;  // Of the kind Ended; see Process::ending().
};

// What a long-lived adapter did wrong outside any one answer.
struct AdapterFault {
  // After a stray "end" line each answer is taken for that of the next request, so none that the
  // process gave can be trusted.
  bool stray_end = false;
  std::string trouble;
  std::string message;  // Its standard error.

  friend bool operator==(const AdapterFault&, const AdapterFault&) = default;
};

// Runs an implementation on one file after another. Each thread needs its own.
class Adapter {
 public:
  explicit Adapter(const Implementation& implementation) : implementation_(implementation) {}
  ~Adapter();
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;

  const Implementation& implementation() const { return implementation_; }

  // Throws Error::usage only for an adapter that cannot be started.
  Reply ask(const Request& request);

  // Lets a long-lived adapter leave by itself, and gives its faults since the last call.
  std::vector<AdapterFault> finish();

 private:
  Reply run_once(const Request& request) const;
  Reply ask_server(const Request& request);
  Reply start_server();
  Reply listen(const Request& request, double seconds, bool (*is_complete)(const Output&));
  bool has_spoken_unasked();
  bool stop_server();

  const Implementation& implementation_;
  std::unique_ptr<Process> server_;
  std::string unread_;  // Of the server's output.
  bool has_started_ = false;
  bool left_in_silence_ = false;  // With exit code 0, and before any part of the last answer.
  std::vector<AdapterFault> faults_;
};

}  // namespace ptspec::runner
