#include <fmt/format.h>

#include "conformance/check/doubts.h"
#include "conformance/cli/commands.h"
#include "conformance/cli/progress.h"
#include "conformance/cli/warnings.h"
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

// The new file must not look sound where the old one showed that it is not.
bool keeps_byte_order_mark(const Profile& profile) {
  return profile.container == Container::Legacy && !profile.sys_info.little_endian;
}

int rewrite(const RewriteOptions& options) {
  parse_profile(options.profile);  // A typing error should not wait for a long load.
  LoadReport report;
  Checkpoint checkpoint = load(options.file, {Repair::Yes, &report, show_progress});
  const std::optional<Finding> doubt = rules::misread_byte_order(checkpoint, report);
  const bool had_no_data = checkpoint.profile.skip_data;
  if (report.big_endian) checkpoint.profile.host = Host::Linux;  // The output is little-endian.
  checkpoint.profile = parse_profile(options.profile, checkpoint.profile);
  try {
    // Only the first checkpoint would be written.
    if (report.next_checkpoint) throw Error(Error::Kind::Invalid, report.findings.back());
    if (doubt && !keeps_byte_order_mark(checkpoint.profile))
      throw Error(Error::Kind::Invalid, *doubt);
    save(checkpoint, options.output);
  } catch (Error& error) {
    if (error.blames_input()) error.set_file(options.file);
    throw;
  }
  for (const Finding& finding : report.findings) {
    if (finding.rule == "storage.one-dtype") continue;  // It is still there, and gets a warning.
    fmt::print(stderr, "ptspec: {}: fixed: {} [{}]\n", printable(options.file),
               printable(finding.message), finding.rule);
  }
  if (doubt) warn(options.file, *doubt);
  if (had_no_data != checkpoint.profile.skip_data) {
    warn(options.output, {.message = "all its tensors hold zeros, because of skip_data"});
  }
  warn_unless_torch_loads(checkpoint, options.output,
                          options.profile.empty() ? Loads::Any : Loads::ByDefault);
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
