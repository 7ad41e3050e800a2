#include "conformance/check/doubts.h"
#include "conformance/cli/commands.h"
#include "conformance/cli/progress.h"
#include "conformance/cli/standard_output.h"
#include "conformance/cli/warnings.h"
#include "conformance/description/description.h"
#include "reference/load.h"

namespace ptspec::cli {
namespace {

struct DumpOptions {
  std::string file;
  bool data = false;
};

int run_dump(const DumpOptions& options) {
  LoadReport report;
  const Checkpoint checkpoint = load(options.file, {.report = &report, .on_read = show_progress});
  if (const auto doubt = rules::misread_byte_order(checkpoint, report)) warn(options.file, *doubt);
  // Before the first byte is printed, so that a damaged file leaves no half of a description.
  if (options.data) verify_storages(checkpoint);
  StandardOutput out;
  description::dump(checkpoint, options.data ? description::Data::Include : description::Data::Omit,
                    out);
  return kExitFine;
}

}  // namespace

void add_dump(Command& ptspec) {
  const auto options = std::make_shared<DumpOptions>();
  ptspec
      .subcommand("dump", "Print everything in a file as a JSON description",
                  "ptspec dump --data model.pt > model.json")
      .option("file", "FILE", options->file, "The checkpoint", Need::Required)
      .flag("--data", options->data,
            "Include the tensor data, so that 'ptspec write' can recreate the file")
      .action([options] { return about_file(options->file, [&] { return run_dump(*options); }); });
}

}  // namespace ptspec::cli
