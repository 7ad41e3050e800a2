#include "conformance/runner/problem.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "conformance/runner/adapter/lines.h"
#include "conformance/runner/trial.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

using shrink::Trial;

class AdapterProblem final : public Problem {
 public:
  AdapterProblem(const Implementation& implementation, std::optional<std::string> text)
      : adapter_(implementation), text_(std::move(text)) {}

  void learn(const std::filesystem::path& file) override {
    last_ = try_file(adapter_, file);
    first_ = last_.outcome;
    const std::string_view role = name_of(adapter_.implementation().role);
    if (!is_failure(first_.verdict)) {
      throw Error::usage(fmt::format(
          "there is nothing to shrink: the {} {}", role,
          first_.verdict == Verdict::Pass ? "gets this file right" : printable(first_.summary)));
    }
    if (!has_text(first_)) {
      throw Error::usage(fmt::format("the {} fails on this file, but does not print {}: {}", role,
                                     repr(text_.value_or("")), printable(first_.summary)));
    }
  }

  Trial look_at(const std::filesystem::path& file) override {
    last_ = try_file(adapter_, file);
    const Trial trial = trial_of(first_, last_.outcome);
    return trial == Trial::Fails && !has_text(last_.outcome) ? Trial::Differs : trial;
  }

  const Result* last_result() const override { return &last_; }

 private:
  bool has_text(const Outcome& outcome) const {
    return !text_ || outcome.message.find(*text_) != std::string::npos;
  }

  Adapter adapter_;
  std::optional<std::string> text_;
  Outcome first_;
  Result last_;
};

// Without a shell these would reach the program as arguments, and the answer would mean nothing.
void refuse_shell_syntax(const std::string& command, const Words& words) {
  constexpr auto kOperators =
      std::to_array<std::string_view>({"!", "&&", "2>&1", ";", "<", ">", "|", "|&", "||"});
  for (const std::string& word : words) {
    const bool is_bare = (' ' + command + ' ').find(' ' + word + ' ') != std::string::npos;
    if (!is_bare || std::ranges::count(kOperators, word) == 0) continue;
    throw Error::usage(fmt::format(
        R"(--while runs its command without a shell, so {} has no meaning there; write )"
        R"(--while 'sh -c "... \"\$0\" ..."', or use --matching TEXT in place of grep)",
        repr(word)));
  }
}

class CommandProblem final : public Problem {
 public:
  CommandProblem(const std::string& command, std::optional<std::string> text,
                 std::optional<double> timeout)
      : words_(split_words(command)), text_(std::move(text)), timeout_(timeout) {
    refuse_shell_syntax(command, words_);
  }

  void learn(const std::filesystem::path& file) override {
    constexpr double kPatience = 10;
    const Clock::time_point start = Clock::now();
    const Run first = run(file);
    const std::chrono::duration<double> took = Clock::now() - start;
    if (!timeout_) timeout_ = std::max(kDefaultTimeout, kPatience * took.count());
    if (first.trial == Trial::Fails) return;
    const std::string said =
        trimmed(first.printed).empty() ? "" : "; it printed " + repr(trimmed(first.printed), 300);
    if (text_) {
      throw Error::usage(fmt::format("the command does not print {} for this file ({}){}",
                                     repr(*text_), first.ending, said));
    }
    throw Error::usage(
        fmt::format("the command must exit with 0 while a file shows the problem, and this file "
                    "gives {}. For a "
                    "program that rejects the file, add --matching and a part of its message{}",
                    first.ending, said));
  }

  Trial look_at(const std::filesystem::path& file) override { return run(file).trial; }

 private:
  struct Run {
    Trial trial = Trial::Passes;
    std::string ending;
    std::string printed;  // Only the end of it.
  };

  Run run(const std::filesystem::path& file) const {
    constexpr size_t kKeptOutput = 300;
    Words command = command_for(words_, {.input = file});
    // A Process keeps only the ends of standard error, and the text may be anywhere.
    if (text_) command.insert(command.begin(), {"/bin/sh", "-c", R"(exec "$@" 2>&1)", "sh"});
    Process process(command);
    process.close_input();
    const Clock::time_point deadline =
        timeout_ ? Clock::now() + std::chrono::duration_cast<Clock::duration>(
                                      std::chrono::duration<double>(*timeout_))
                 : Clock::time_point::max();
    Run result;
    Process::Event event = Process::Event::Output;
    while (event == Process::Event::Output) {
      event = process.next(deadline, result.printed);
      if (text_ && result.printed.find(*text_) != std::string::npos) return {Trial::Fails};
      const size_t kept = kKeptOutput + text_.value_or("").size();
      result.printed.erase(0, result.printed.size() - std::min(kept, result.printed.size()));
    }
    if (event == Process::Event::Timeout) return {Trial::Differs, "a timeout", result.printed};
    if (!text_ && process.exit_code() == 0) result.trial = Trial::Fails;
    result.ending = process.ending();
    result.printed += process.take_errors();
    return result;
  }

  Words words_;
  std::optional<std::string> text_;
  std::optional<double> timeout_;
};

}  // namespace

Trial trial_of(const Outcome& first, const Outcome& other) {
  if (!is_failure(other.verdict)) return Trial::Passes;
  return fails_alike(first, other) ? Trial::Fails : Trial::Differs;
}

std::unique_ptr<Problem> failing_alike(const Implementation& implementation,
                                       std::optional<std::string> text) {
  return std::make_unique<AdapterProblem>(implementation, std::move(text));
}

std::unique_ptr<Problem> shown_by_command(const std::string& command,
                                          std::optional<std::string> text,
                                          std::optional<double> timeout) {
  return std::make_unique<CommandProblem>(command, std::move(text), timeout);
}

}  // namespace ptspec::runner
