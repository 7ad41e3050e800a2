#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "conformance/runner/adapter/adapter.h"
#include "conformance/runner/report/report.h"
#include "conformance/shrink/shrink.h"

// What a file must go on showing while it shrinks.
namespace ptspec::runner {

class Problem {
 public:
  virtual ~Problem() = default;

  // Learns it from the user's file. Throws Error::usage if that does not show it.
  virtual void learn(const std::filesystem::path& file) = 0;
  virtual shrink::Trial look_at(const std::filesystem::path& file) = 0;

  // The verdict on the last file; null for a command that is no adapter.
  virtual const Result* last_result() const { return nullptr; }
};

// The adapter fails as it did on the user's file, and its message has the text if one is given.
std::unique_ptr<Problem> failing_alike(const Implementation& implementation,
                                       std::optional<std::string> text);

// The command exits with 0 or, if a text is given, prints that. Without a timeout, a run may take
// ten times as long as the first.
std::unique_ptr<Problem> shown_by_command(const std::string& command,
                                          std::optional<std::string> text,
                                          std::optional<double> timeout);

shrink::Trial trial_of(const Outcome& first, const Outcome& other);

}  // namespace ptspec::runner
