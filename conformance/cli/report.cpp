#include <fmt/format.h>

#include <memory>

#include "conformance/cli/commands.h"
#include "conformance/runner/report/formats.h"
#include "reference/io/file.h"

namespace ptspec::cli {
namespace {

struct ReportOptions {
  std::vector<std::string> files;
  std::optional<std::string> html;
};

int run_report(const ReportOptions& options) {
  std::vector<runner::Report> reports;
  reports.reserve(options.files.size());
  for (const std::string& file : options.files) reports.push_back(runner::read_report(file));
  if (options.html) {
    write_file(*options.html, runner::to_html(reports));
  } else {
    fmt::print("{}", runner::to_markdown(reports));
  }
  return kExitFine;
}

}  // namespace

void add_report(Command& ptspec) {
  const auto options = std::make_shared<ReportOptions>();
  ptspec
      .subcommand("report", "Compare the results of several runs of 'validate'",
                  "ptspec report mine.json torch.json --html report.html")
      .option("reports", "JSON", options->files, "Files from 'validate --json'", Need::Required)
      .option("--html", "FILE", options->html, "Write an HTML page instead of printing Markdown")
      .action_without_limits([options] { return run_report(*options); });
}

}  // namespace ptspec::cli
