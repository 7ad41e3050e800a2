#include <fmt/format.h>

#include <algorithm>

#include "conformance/check/checker.h"
#include "conformance/check/judgement_text.h"
#include "conformance/cli/commands.h"
#include "conformance/cli/leave_to_exit.h"
#include "conformance/cli/progress.h"

namespace ptspec::cli {
namespace {

struct CheckOptions {
  std::vector<std::string> files;
  bool json = false;
};

// A file that cannot be read does not stop the others from being checked.
int check_file(const std::string& file, bool json) {
  try {
    auto& kept = left_to_exit<rules::Judgement>();
    const rules::Judgement& judgement = kept.emplace(rules::check(file, show_progress));
    fmt::print("{}", json ? to_json(judgement, file) + '\n' : to_text(judgement, file));
    return judgement.valid ? kExitFine : kExitFault;
  } catch (const Error& error) {
    const Finding& cause = error.finding();
    if (json) {
      const rules::Judgement unread{
          .findings = {{cause}}, .why_not_mmap = cause.message, .why_not_weights_only = cause};
      fmt::print("{}\n", to_json(unread, file));
    }
    std::fflush(stdout);
    fmt::print(stderr, "ptspec: {}\n", error.what());
    return kExitUsage;
  }
}

int check_files(const CheckOptions& options) {
  int worst = kExitFine;
  for (const std::string& file : options.files)
    worst = std::max(worst, check_file(file, options.json));
  return worst;
}

}  // namespace

void add_check(Command& ptspec) {
  const auto options = std::make_shared<CheckOptions>();
  ptspec
      .subcommand("check", "Check whether files are valid, and whether torch.load will load them",
                  "ptspec check model.pt")
      .option("files", "FILE", options->files, "The checkpoints to check", Need::Required)
      .flag("--json", options->json, "Print one line of JSON for each file")
      .action([options] { return check_files(*options); });
}

}  // namespace ptspec::cli
