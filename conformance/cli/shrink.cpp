#include "conformance/shrink/shrink.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <set>

#include "conformance/check/checker.h"
#include "conformance/cli/commands.h"
#include "conformance/cli/implementation_options.h"
#include "conformance/cli/progress.h"
#include "conformance/runner/reproducer.h"
#include "conformance/runner/shrink_file.h"
#include "conformance/shrink/python.h"
#include "conformance/shrink/twin.h"
#include "reference/load.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"

namespace ptspec::cli {
namespace {

using shrink::Sample;

struct ShrinkOptions {
  ImplementationOptions adapter;
  std::string file;
  std::string out;
  std::optional<std::string> command;
  std::optional<std::string> text;
  uint64_t most_runs = 99;
};

std::string size_in_words(uint64_t bytes) {
  if (bytes < 10'000) return runner::counted(bytes, "byte");
  const bool large = bytes >= limits::kMiB;
  return fmt::format("{:.1f} {}", static_cast<double>(bytes) / (large ? 0x1p20 : 0x1p10),
                     large ? "MiB" : "KiB");
}

// One line that is redrawn on a terminal. In a log, a line whenever the file has halved.
runner::FileShrinker::Watcher shrink_progress() {
  return [shown = UINT64_MAX](size_t run, uint64_t best_bytes) mutable {
    const std::string line =
        fmt::format("run {}: the smallest failing file has {}", run, size_in_words(best_bytes));
    if (is_terminal(STDERR_FILENO)) {
      fmt::print(stderr, "{}\x1b[K\r", line);
    } else if (best_bytes <= shown / 2) {
      shown = best_bytes;
      fmt::print(stderr, "{}\n", line);
    }
  };
}

void print_list(std::string_view heading, const std::vector<std::string>& lines) {
  if (lines.empty()) return;
  fmt::print("\n{}\n", heading);
  for (const std::string& line : lines) fmt::print("    {}\n", printable(line));
}

std::string sample_in_short(const Sample& sample) {
  const std::string options = shrink::save_options(sample);
  return shrink::python_expression(sample.checkpoint, shrink::Detail::Exact) +
         (options.empty() ? "" : "  # " + options);
}

// Where the user's file differs from what torch writes.
std::vector<std::string> departures_of(const BlobPtr& file) {
  std::vector<std::string> lines;
  for (Finding finding : rules::check(file).findings) {
    finding.advice.clear();
    lines.emplace_back(Error(Error::Kind::Invalid, std::move(finding)).what());
  }
  return lines;
}

// A pipe has no name that a program could make sense of.
std::filesystem::path trial_name(const std::filesystem::path& input) {
  std::error_code absent;
  return std::filesystem::is_regular_file(input, absent) ? input.filename() : "checkpoint.pt";
}

class ShrinkCommand {
 public:
  explicit ShrinkCommand(const ShrinkOptions& options)
      : options_(options),
        result_(options.out),
        trial_name_(trial_name(options.file)),
        unsafe_(result_.file) {
    result_.check_room(options.file);
    // This file is the input of the next run, so it keeps the extension, and may be ours already.
    const std::string extension = trial_name_.extension().string();
    unsafe_.replace_extension(".private" + extension);
    if (std::error_code absent; std::filesystem::equivalent(unsafe_, options.file, absent)) {
      unsafe_ = std::filesystem::path(result_.file).replace_extension(".private-2" + extension);
    }
    if (std::error_code absent; std::filesystem::equivalent(unsafe_, options.file, absent)) {
      throw Error::usage("an interrupted run would replace the input; give -o another name");
    }
    file_ = open_checkpoint_file(options.file);
  }

  int write_twin() {
    const shrink::Twin twin =
        about_file(options_.file, [&] { return shrink::neutral_twin(file_); });
    write_result(twin.sample, "a small anonymised copy");
    fmt::print("{}", shrink::twin_report(twin));
    return kExitFine;
  }

  int shrink_while(runner::Problem& problem, const runner::ShrinkBudget& budget) {
    runner::FileShrinker shrinker(problem, trial_name_, shrink_progress());
    shrink::Result found;
    bool steady = false;
    std::optional<std::filesystem::path> better_name;
    try {
      found = about_file(options_.file, [&] { return shrinker.run(file_, budget); });
      steady = found.confirmed && shrinker.confirms(found.least, result_.file.filename());
      if (found.confirmed && !steady) better_name = name_that_shows_it(shrinker, found.least);
    } catch (const std::exception&) {
      end_progress();
      if (shrinker.best()) keep_unfinished(*shrinker.best());
      throw;
    }
    end_progress();
    if (!found.confirmed && found.finished) return blame_the_bytes();
    if (!found.vetted && !shrink::private_parts(found.least).empty()) {
      fmt::print("It stopped after {}. Raise --max-runs or --time-limit.\n",
                 runner::counted(shrinker.runs(), "run"));
      if (shrinker.best()) keep_unfinished(found.least);
      return kExitFault;
    }
    write_result(found.least, "shrunk in " + runner::counted(shrinker.runs(), "run"));
    if (steady && problem.last_result() != nullptr) print_failure(*problem.last_result());
    print_findings(found);
    if (steady) return kExitFine;
    if (better_name) {
      fmt::print(
          "\nThe problem depends on the name of the file: the result shows it when it is called "
          "{0}, but not as {1}.\nRename it to {0}, or give -o that name.\n",
          printable(better_name->string()), printable(result_.file.filename().string()));
      return kExitFault;
    }
    fmt::print(
        "\nOn one more run the result did not show the problem. Either the problem is "
        "intermittent, or it depends on the name of the file.\n");
    return kExitFault;
  }

 private:
  // Many a program picks its loader by the extension.
  std::optional<std::filesystem::path> name_that_shows_it(runner::FileShrinker& shrinker,
                                                          const Sample& sample) const {
    std::set<std::filesystem::path> tried = {result_.file.filename()};
    for (const std::filesystem::path& name :
         {result_.file.filename().replace_extension(trial_name_.extension()), trial_name_}) {
      if (shrinker.runs() >= options_.most_runs || !tried.insert(name).second) continue;
      if (shrinker.confirms(sample, name)) return name;
    }
    return std::nullopt;
  }

  void write_result(Sample sample, const std::string& how) const {
    // The bytes must be those that were tried, whatever the file is called.
    std::optional<std::string>& prefix = sample.checkpoint.profile.prefix;
    prefix = prefix.value_or("archive");
    result_.write(sample, "Written by ptspec shrink.");
    fmt::print("Wrote {}, {}: {}, from {}.\n\n    {}\n", printable(result_.file.string()), how,
               size_in_words(std::filesystem::file_size(result_.file)),
               size_in_words(file_->size()), printable(sample_in_short(sample)));
    fmt::print("\nIts expected values are in {}, and {} saves it with torch.\n",
               printable(result_.json.string()), printable(result_.python.string()));
  }

  void keep_unfinished(const Sample& best) const {
    if (shrink::private_parts(best).empty()) {
      write_result(best, "the best so far, which is anonymised");
    } else {
      shrink::write_sample(best, unsafe_);
      fmt::print(
          "Wrote {}, the best so far. It still has private names or data: do not post it.\n"
          "To go on, run the same command with that file as its input.\n",
          printable(unsafe_.string()));
    }
    std::fflush(stdout);
  }

  int blame_the_bytes() const {
    fmt::print(
        "The cause is in the bytes: the same values, saved again, do not show the problem.\n"
        "No file was written. `ptspec rewrite` gives a copy without the problem.\n");
    print_list("The file differs from what torch writes here:", departures_of(file_));
    return kExitFault;
  }

  void print_failure(runner::Result failure) const {
    runner::Words words = options_.adapter.command_line("validate");
    words.push_back(options_.out);
    failure.item.file = result_.file;
    failure.rerun = runner::join_words(words);
    fmt::print("\n{}", to_terminal(failure, terminal_style(/*verbose=*/true)));
  }

  void print_findings(const shrink::Result& found) const {
    std::vector<std::string> steps;
    for (const shrink::Cure& cure : found.cures) {
      const bool tells_nothing = cure.trait == shrink::Trait::Item && !steps.empty();
      if (!tells_nothing && std::ranges::count(steps, cure.step) == 0) steps.push_back(cure.step);
    }
    print_list("The problem goes away if you:", steps);
    if (found.least.encoding != shrink::Encoding{}) {
      print_list("The cause is in the bytes. A plain save does not show the problem, which needs:",
                 found.least.encoding.phrases());
      print_list("Your file differs from what torch writes here:", departures_of(file_));
    }
    if (!found.finished) {
      fmt::print("\nIt stopped at its limit. With a higher --max-runs the file may get smaller.\n");
    }
    fmt::print("{}", shrink::privacy_report(
                         found.least, "These had to stay. Read them before you post the files:"));
  }

  const ShrinkOptions& options_;
  runner::Reproducer result_;
  std::filesystem::path trial_name_;  // What the program sees each file called.
  std::filesystem::path unsafe_;      // For a result that is not neutral yet.
  BlobPtr file_;
};

int run_shrink(const ShrinkOptions& options) {
  constexpr uint64_t kFewestRuns = 8;
  const bool has_adapter = options.adapter.names_an_adapter();
  if (has_adapter && options.command) throw Error::usage("give --reader or --while, not both");
  if (options.text && !has_adapter && !options.command) {
    throw Error::usage("--matching needs --while CMD, the command that prints the text");
  }
  if (options.most_runs < kFewestRuns) {
    throw Error::usage(fmt::format("--max-runs takes a number from {}", kFewestRuns));
  }
  const runner::Implementation implementation = options.adapter.implementation(
      has_adapter ? options.adapter.open_corpus() : corpus::Corpus{});
  const runner::ShrinkBudget budget{options.most_runs, options.adapter.pace().time_limit};
  ShrinkCommand command(options);
  if (!has_adapter && !options.command) return command.write_twin();
  const runner::Supervisor supervisor;
  const std::unique_ptr<runner::Problem> problem =
      has_adapter
          ? runner::failing_alike(implementation, options.text)
          : runner::shown_by_command(*options.command, options.text, implementation.timeout);
  return command.shrink_while(*problem, budget);
}

}  // namespace

void add_shrink(Command& ptspec) {
  const auto options = std::make_shared<ShrinkOptions>();
  Command command = ptspec.subcommand(
      "shrink", "Reduce a failing checkpoint to a small file without private names or data",
      "ptspec shrink model.pt -o bug.pt --reader 'python3 adapter.py'\n"
      "  ptspec shrink model.pt -o bug.pt --while ./my-app --matching 'unknown opcode'\n"
      "  ptspec shrink model.pt -o small.pt    # keeps one of each feature, and runs nothing");
  command.option("file", "FILE", options->file, "The checkpoint; it is not changed", Need::Required)
      .option("-o,--out", "OUT", options->out,
              "The file to write; its expected values (.json) and Python (.py) go beside it",
              Need::Required)
      .option("--while", "CMD", options->command,
              "Instead of an adapter, any command that exits with 0 if a file shows the problem; "
              "the file's path replaces {} or is appended",
              Need::NotEmpty)
      .option("--matching", "TEXT", options->text,
              "A file shows the problem if the command prints this text, whatever its exit code",
              Need::NotEmpty)
      .option("--max-runs", "N", options->most_runs,
              "Run the reader or command at most this many times (default 99)");
  options->adapter.add_to(command);
  command.action([options] { return run_shrink(*options); });
}

}  // namespace ptspec::cli
