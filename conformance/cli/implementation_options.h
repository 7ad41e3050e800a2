#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "conformance/cli/command.h"
#include "conformance/corpus/corpus.h"
#include "conformance/runner/pool.h"
#include "conformance/runner/report/formats.h"

namespace ptspec::cli {

// The options that validate and explore share: what to run, what it declares, and how fast.
class ImplementationOptions {
 public:
  void add_to(Command& command);

  bool names_an_adapter() const { return reader_ || writer_; }
  bool names_a_writer() const { return writer_.has_value(); }
  bool names_a_corpus() const { return !corpora_.empty(); }
  std::vector<corpus::Corpus> open_corpora() const;  // The shipped one, if none is named.
  corpus::Corpus open_corpus() const;                // The first of them.

  // Our own reader, if no adapter is named. These throw Error::usage.
  runner::Implementation implementation(const corpus::Corpus& corpus) const;
  runner::Pace pace() const;

  // The words that run `subcommand` with the same implementation.
  runner::Words command_line(const std::string& subcommand) const;

 private:
  void check_roles() const;

  std::optional<std::string> reader_;
  std::optional<std::string> writer_;
  std::vector<std::string> unsupported_;
  std::vector<std::string> skipped_;
  std::optional<double> timeout_;
  std::optional<std::string> level_;
  std::vector<std::string> corpora_;
  std::optional<uint64_t> jobs_;
  double time_limit_ = 0;
  runner::Implementation declared_;
};

// The features that the words of an option such as --unsupported stand for. Throws Error::usage.
tags::Features features_in(std::string_view option, const std::vector<std::string>& lists,
                           const corpus::Corpus& corpus);

// Colour on a terminal only, and not under NO_COLOR.
runner::TerminalStyle terminal_style(bool verbose);

// Wipes the line that pace() shows on a terminal.
void end_progress();

std::filesystem::path own_program();

}  // namespace ptspec::cli
