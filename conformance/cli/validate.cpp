#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "conformance/cli/commands.h"
#include "conformance/cli/implementation_options.h"
#include "conformance/runner/judge/judge.h"
#include "conformance/runner/suite.h"
#include "reference/io/file.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::cli {
namespace {

using runner::Report;

struct ReportFile {
  const char* option;
  const char* help;
  std::string (*format)(const Report&);
  std::optional<std::string> path;
  std::unique_ptr<OutputFile> file;
};

struct ValidateOptions {
  ImplementationOptions adapter;
  std::vector<std::string> only;
  std::optional<std::string> shard;
  std::optional<std::string> baseline;
  bool update_baseline = false;
  bool verbose = false;
  std::optional<std::string> name;
  std::array<ReportFile, 4> reports = {{
      {"--json", "Write the report as JSON", runner::to_json},
      {"--junit", "Write it as JUnit XML", runner::to_junit},
      {"--markdown", "Write it as Markdown",
       [](const Report& report) { return runner::to_markdown({&report, 1}); }},
      {"--html", "Write it as one HTML page",
       [](const Report& report) { return runner::to_html({&report, 1}); }},
  }};

  bool is_filtered() const { return !only.empty() || shard; }
};

runner::Baseline read_baseline(const ValidateOptions& options) {
  if (options.update_baseline && !options.baseline) {
    throw Error::usage("--update-baseline needs --baseline FILE");
  }
  if (options.update_baseline && options.is_filtered()) {
    throw Error::usage("--update-baseline needs a run of all the cases; drop --only and --shard");
  }
  if (!options.baseline) return {};
  if (!std::filesystem::exists(*options.baseline)) {
    if (options.update_baseline) return {};
    throw Error::usage(fmt::format("there is no baseline {}; --update-baseline makes it",
                                   repr(*options.baseline, 200)));
  }
  return about_file(*options.baseline, [&] {
    return runner::parse_baseline(open_file(*options.baseline)->read_all());
  });
}

runner::Cases choose_cases(const ValidateOptions& options, const corpus::Corpus& corpus,
                           const runner::Implementation& implementation) {
  runner::Cases cases = corpus.select(options.only);
  std::erase_if(cases,
                [&](const corpus::Case* item) { return !applies_to(implementation, *item); });
  if (cases.empty()) {
    throw Error::usage(fmt::format("none of the chosen cases is for a {}{}",
                                   implementation.flat ? "flat " : "",
                                   name_of(implementation.role)));
  }
  return options.shard ? runner::shard_of(cases, *options.shard) : cases;
}

void add_reruns(const ValidateOptions& options, Report& report) {
  const std::string command = runner::join_words(options.adapter.command_line("validate"));
  for (runner::Result& result : report.results) {
    result.rerun = fmt::format("{} --only {}", command, runner::shell_quote(result.item.id));
  }
}

void save_baseline(const std::string& path, const runner::Baseline& baseline,
                   const Report& report) {
  if (report.not_run > 0) {
    throw Error::usage("the time limit cut the run short, so the baseline stays as it was");
  }
  write_file(path, format_baseline(baseline));
}

int run_validate(ValidateOptions& options) {
  const corpus::Corpus corpus = options.adapter.open_corpus();
  const runner::Implementation implementation = options.adapter.implementation(corpus);
  runner::Baseline baseline = read_baseline(options);
  const runner::Cases cases = choose_cases(options, corpus, implementation);
  // A path that cannot be written should not cost a whole run.
  for (ReportFile& each : options.reports) {
    if (!each.path) continue;
    std::error_code absent;
    if (options.baseline && std::filesystem::equivalent(*each.path, *options.baseline, absent)) {
      throw Error::usage(fmt::format("{} would overwrite the baseline", each.option));
    }
    each.file = std::make_unique<OutputFile>(*each.path);
  }

  Report report = run_suite(implementation, corpus, cases, options.adapter.pace());
  end_progress();
  report.name =
      options.name.value_or(options.adapter.names_an_adapter() ? report.command : "ptspec");
  add_reruns(options, report);
  if (options.update_baseline) {
    baseline = updated(baseline, report);
    save_baseline(*options.baseline, baseline, report);
  }
  apply_baseline(baseline, corpus, options.is_filtered(), report);

  for (ReportFile& each : options.reports) {
    if (!each.file) continue;
    each.file->write(each.format(report));
    each.file->commit();
  }
  fmt::print("{}", to_terminal(report, terminal_style(options.verbose)));
  return report.is_ok() ? kExitFine : kExitFault;
}

}  // namespace

void add_validate(Command& ptspec) {
  const auto options = std::make_shared<ValidateOptions>();
  Command command = ptspec.subcommand(
      "validate", "Run the corpus against a reader or a writer; with neither, our own reader",
      "ptspec validate --reader 'python3 adapter.py' --only tier:core");
  options->adapter.add_to(command);
  command
      .option("--only", "PATTERN", options->only,
              "An id glob, tier:NAME, feature:NAME or rule:NAME; repeat it to add cases")
      .option("--shard", "I/N", options->shard, "Run share I of N, counted from 1")
      .option("--baseline", "FILE", options->baseline,
              "Known failures; only a new one or a stale entry fails the run")
      .flag("--update-baseline", options->update_baseline,
            "Make the baseline list this run's failures")
      .flag("-v,--verbose", options->verbose, "Show every failure in full, the known ones too")
      .option("--name", "TEXT", options->name, "What the reports call the implementation");
  for (ReportFile& each : options->reports)
    command.option(each.option, "FILE", each.path, each.help);
  command.action([options] { return run_validate(*options); });
}

}  // namespace ptspec::cli
