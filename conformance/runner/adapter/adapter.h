#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "conformance/runner/adapter/implementation.h"
#include "conformance/runner/adapter/output.h"
#include "conformance/runner/adapter/process.h"

namespace ptspec::runner {

struct Request {
  std::filesystem::path input;  // A checkpoint for a reader, a description for a writer.
  std::optional<std::filesystem::path> out;
  std::optional<std::string> key;
};

// The process that answers one request: each value replaces its placeholder, or is appended.
Words command_for(const Words& pattern, const Request& request);

struct Reply {
  enum class Kind : uint8_t { Done, Refused, Crashed, TimedOut };

  Kind kind = Kind::Done;
  std::string trouble;  // How it crashed or timed out; the first line is the same for like cases.
  std::string message;  // The adapter's own words.
  Output output;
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

 private:
  Reply run_once(const Request& request) const;
  Reply ask_server(const Request& request);
  Reply start_server();
  Reply listen(double seconds, bool (*is_complete)(const Output&));

  const Implementation& implementation_;
  std::unique_ptr<Process> server_;
  bool has_started_ = false;
};

}  // namespace ptspec::runner
