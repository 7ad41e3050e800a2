#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "conformance/cli/commands.h"
#include "conformance/cli/implementation_options.h"
#include "conformance/runner/causes/causes.h"
#include "conformance/runner/judge/judge.h"
#include "conformance/runner/measure.h"
#include "conformance/runner/own_files.h"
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
  std::vector<std::string> files;
  bool shipped = false;
  std::vector<std::string> only;
  std::optional<std::string> release;
  std::optional<uint64_t> experiments;
  bool strict = false;
  bool growth = false;
  std::optional<std::string> shard;
  std::optional<std::string> baseline;
  bool update_baseline = false;
  bool verbose = false;
  std::optional<std::string> name;
  std::array<ReportFile, 4> reports = {{
      {"--json", "Write the report as JSON", runner::to_json},
      {"--junit", "Write the report as JUnit XML", runner::to_junit},
      {"--markdown", "Write the report as Markdown",
       [](const Report& report) { return runner::to_markdown({&report, 1}); }},
      {"--html", "Write the report as an HTML page",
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
  return runner::read_baseline(*options.baseline);
}

runner::Release chosen_release(const ValidateOptions& options) {
  const runner::Release current = runner::Release::current();
  const auto release = options.release ? runner::Release::parse(*options.release) : current;
  if (!release || *release < runner::Release::first() || *release > current) {
    throw Error::usage(fmt::format("--release takes a release of ptspec from {} to {}, not {}",
                                   corpus::kFirstRelease, current.text(),
                                   repr(options.release.value_or(""))));
  }
  return *release;
}

runner::Suite open_suite(const ValidateOptions& options) {
  runner::Suite suite;
  const bool named = options.adapter.names_a_corpus();
  if (options.shipped || (!named && options.files.empty())) suite.add(corpus::open());
  if (named) {
    for (const corpus::Corpus& corpus : options.adapter.open_corpora()) suite.add(corpus);
  }
  if (options.files.empty()) return suite;
  if (options.adapter.names_a_writer())
    throw Error::usage(
        "files are for a --reader; for a writer, make them a corpus with 'corpus add'");
  runner::OwnFiles own = runner::cases_of_files(options.files);
  for (corpus::MadeCase& file : own.cases) suite.add(std::move(file));
  if (own.ignored > 0)
    fmt::print(stderr, "ptspec: left out {} that ptspec does not recognise as checkpoints\n",
               runner::counted(own.ignored, "file"));
  return suite;
}

runner::Cases choose_cases(const ValidateOptions& options, const corpus::Corpus& corpus,
                           const runner::Implementation& implementation) {
  runner::Cases cases = corpus.select(options.only);
  const runner::Baseline pinned{.release = chosen_release(options)};
  std::erase_if(cases, [&](const corpus::Case* item) {
    return (options.release && pinned.predates(*item)) || !applies_to(implementation, *item);
  });
  if (cases.empty()) {
    throw Error::usage(fmt::format("none of the chosen cases is for a {}{}",
                                   implementation.flat ? "flat " : "",
                                   name_of(implementation.role)));
  }
  return options.shard ? runner::shard_of(cases, *options.shard) : cases;
}

void add_reruns(const ValidateOptions& options, Report& report) {
  const std::string command = runner::join_words(options.adapter.command_line("validate"));
  const bool both = options.shipped && options.adapter.names_a_corpus();
  for (runner::Result& result : report.results) {
    const corpus::Case& item = result.item;
    result.rerun = item.json.empty()
                       ? fmt::format("{} {}", command, runner::shell_quote(item.file.string()))
                       : fmt::format("{}{} --only {}", command, both ? " --shipped" : "",
                                     runner::shell_quote(item.id));
  }
}

// A path that cannot be written should not cost a whole run.
void open_reports(ValidateOptions& options, const corpus::Corpus& corpus) {
  for (ReportFile& each : options.reports) {
    if (!each.path) continue;
    const auto is_same = [&](const std::filesystem::path& other) {
      std::error_code absent;
      return std::filesystem::equivalent(*each.path, other, absent);
    };
    if (options.baseline && is_same(*options.baseline)) {
      throw Error::usage(fmt::format("{} would overwrite the baseline", each.option));
    }
    if (std::ranges::any_of(corpus.cases, is_same, &corpus::Case::file)) {
      throw Error::usage(
          fmt::format("{} would overwrite the checkpoint {}", each.option, repr(*each.path, 200)));
    }
    each.file = std::make_unique<OutputFile>(*each.path);
  }
}

// Unless a number is given, the experiments may take about as long as the cases did.
runner::Budget budget_of(const ValidateOptions& options, const runner::Pace& pace,
                         const Report& report) {
  constexpr double kLeastSeconds = 30;
  runner::Budget budget{options.experiments.value_or(runner::kDefaultExperiments)};
  if (!options.experiments)
    budget.seconds = std::max(kLeastSeconds, report.seconds * static_cast<double>(pace.jobs));
  if (pace.time_limit)
    budget.seconds =
        std::min(budget.seconds.value_or(*pace.time_limit), *pace.time_limit - report.seconds);
  return budget;
}

// A run that is green by its baseline need not pay for causes that nobody will see.
runner::Reduce shows_causes(const ValidateOptions& options, const Report& report) {
  const auto is_shown = [](const runner::Result& result) {
    return is_failure(result.outcome.verdict) && !result.known;
  };
  const bool shows = options.verbose || std::ranges::any_of(report.results, is_shown) ||
                     std::ranges::any_of(options.reports, [](const ReportFile& each) {
                       return each.path.has_value();
                     });
  return shows ? runner::Reduce::Yes : runner::Reduce::No;
}

void save_baseline(const std::string& path, const runner::Baseline& baseline,
                   const Report& report) {
  if (report.not_run > 0) {
    throw Error::usage("the time limit ended the run early, so the baseline was not updated");
  }
  write_file(path, format_baseline(baseline));
}

std::optional<runner::GrowthPlan> growth_plan(const ValidateOptions& options) {
  if (!options.growth) return std::nullopt;
  if (options.adapter.names_a_writer()) throw Error::usage("--growth is for a reader");
  return runner::plan_growth(corpus::open());
}

int run_validate(ValidateOptions& options) {
  const runner::Suite suite = open_suite(options);
  const corpus::Corpus& corpus = suite.corpus();
  const runner::Implementation implementation = options.adapter.implementation(corpus);
  const runner::Pace pace = options.adapter.pace();
  runner::Baseline baseline = read_baseline(options);
  const runner::Cases cases = choose_cases(options, corpus, implementation);
  const std::optional<runner::GrowthPlan> growth = growth_plan(options);
  open_reports(options, corpus);

  Report report = run_suite(implementation, suite, cases, pace);
  end_progress();
  report.name =
      options.name.value_or(options.adapter.names_an_adapter() ? report.command : "ptspec");
  add_reruns(options, report);
  if (options.update_baseline) {
    baseline = updated(baseline, report);
    baseline.release = chosen_release(options);
    save_baseline(*options.baseline, baseline, report);
  }
  if (options.strict) baseline.release = runner::Release::current();
  if (options.baseline)
    apply_baseline(baseline, corpus, options.is_filtered() || options.release, report);
  explain(implementation, suite, budget_of(options, pace, report), shows_causes(options, report),
          report);
  if (growth) report.growth = measure_growth(implementation, *growth, own_program(), pace);
  end_progress();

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
      "validate", "Test a reader or a writer on the corpus, or a reader on your own files",
      "ptspec validate --reader 'python3 adapter.py' --only tier:core");
  options->adapter.add_to(command);
  command
      .option("files", "FILE", options->files,
              "Checkpoints, or folders of them, to test instead of the corpus")
      .heading("Choosing cases")
      .flag("--shipped", options->shipped,
            "Run the shipped corpus as well as your files or --corpus")
      .option("--release", "VERSION", options->release,
              "Run only the cases that this release of ptspec had", Need::NotEmpty)
      .option("--only", "PATTERN", options->only,
              "Only these cases: a glob of ids, a topic, tier:NAME, feature:NAME or rule:NAME; may "
              "be repeated")
      .option("--shard", "I/N", options->shard,
              "Split the cases into N parts and run part I, counted from 1")
      .heading("Known failures")
      .option("--baseline", "FILE", options->baseline,
              "A list of known failures; the run fails only if the results differ from it")
      .flag("--update-baseline", options->update_baseline,
            "Write this run's failures to the baseline")
      .flag("--strict", options->strict,
            "Also fail on cases that ptspec added or corrected after the baseline was written")
      .heading("Reports")
      .option("--experiments", "N", options->experiments,
              fmt::format(
                  "Extra runs of the reader allowed for finding the causes of failures; 0 for none "
                  "(default {}, stopping after 30 s or the time that the cases took, if longer)",
                  runner::kDefaultExperiments))
      .flag("--growth", options->growth,
            "Also report how the reader's time and memory grow with the size of a file")
      .flag("-v,--verbose", options->verbose,
            "Show every failure in full, including the known ones")
      .option("--name", "TEXT", options->name, "The implementation's name in the reports");
  for (ReportFile& each : options->reports)
    command.option(each.option, "FILE", each.path, each.help);
  command.action([options] { return run_validate(*options); });
}

}  // namespace ptspec::cli
