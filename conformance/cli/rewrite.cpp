#include "conformance/check/rewrite.h"

#include <fmt/format.h>

#include "conformance/cli/commands.h"
#include "conformance/cli/leave_to_exit.h"
#include "conformance/cli/progress.h"
#include "conformance/cli/warnings.h"
#include "reference/load.h"
#include "reference/save.h"

namespace ptspec::cli {
namespace {

struct RewriteOptions {
  std::string file;
  std::string output;
  std::string profile;
};

int rewrite(const RewriteOptions& options) {
  const auto load_input = [&](LoadOptions how) {
    how.on_read = show_progress;
    return load(options.file, how);
  };
  const auto save_output = [&](const Checkpoint& checkpoint) { save(checkpoint, options.output); };
  const auto keep = [](Checkpoint done) { left_to_exit<Checkpoint>() = std::move(done); };
  for (const std::string& line :
       rules::rewrite({options.file, options.output, options.profile, load_input, save_output,
                       read_back(options.output), keep})) {
    fmt::print(stderr, "ptspec: {}\n", line);
  }
  return kExitFine;
}

}  // namespace

void add_rewrite(Command& ptspec) {
  const auto options = std::make_shared<RewriteOptions>();
  ptspec
      .subcommand("rewrite", "Repair a file, or convert it to the format of another torch release",
                  "ptspec rewrite old.pth -o new.pt --profile 2.14")
      .option("file", "FILE", options->file,
              "The checkpoint, or the folder that it was unzipped to", Need::Required)
      .option("-o,--output", "FILE", options->output, "The file to write, which may be the input",
              Need::Required)
      .option("--profile", "SETTINGS", options->profile,
              "The torch release and options to save with, such as 2.14 or 1.13,legacy,protocol=4 "
              "(default: those of the input)")
      .action([options] { return rewrite(*options); });
}

}  // namespace ptspec::cli
