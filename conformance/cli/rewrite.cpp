#include <fmt/format.h>

#include "conformance/cli/commands.h"
#include "conformance/cli/progress.h"
#include "reference/load.h"
#include "reference/save.h"
#include "reference/support/text.h"

namespace ptspec::cli {
namespace {

struct RewriteOptions {
  std::string file;
  std::string output;
  std::string profile;
};

int rewrite(const RewriteOptions& options) {
  parse_profile(options.profile);  // A typing error should not wait for a long load.
  LoadReport report;
  Checkpoint checkpoint = load(options.file, {Repair::Yes, &report, show_progress});
  checkpoint.profile = parse_profile(options.profile, checkpoint.profile);
  try {
    // Only the first checkpoint would be written.
    if (report.next_checkpoint) throw Error(Error::Kind::Invalid, report.findings.back());
    save(checkpoint, options.output);
  } catch (Error& error) {
    if (error.blames_input()) error.set_file(options.file);
    throw;
  }
  for (const Finding& finding : report.findings) {
    fmt::print(stderr, "ptspec: {}: mended: {} [{}]\n", printable(options.file),
               printable(finding.message), finding.rule);
  }
  return kExitFine;
}

}  // namespace

void add_rewrite(Command& ptspec) {
  const auto options = std::make_shared<RewriteOptions>();
  ptspec
      .subcommand("rewrite", "Load a file and save it again; this also upgrades and repairs",
                  "ptspec rewrite old.pth -o new.pt --profile 2.14")
      .option("file", "FILE", options->file, "The checkpoint, or an unzipped one", Need::Required)
      .option("-o,--output", "FILE", options->output, "Where to write; may be the input",
              Need::Required)
      .option("--profile", "P", options->profile,
              "What to change in the detected profile, such as 2.14 or 2.6,macos,protocol=4")
      .action([options] { return rewrite(*options); });
}

}  // namespace ptspec::cli
