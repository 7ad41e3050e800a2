#include <fmt/format.h>

#include "conformance/cli/commands.h"
#include "conformance/cli/progress.h"
#include "conformance/inspect/inspection.h"
#include "conformance/inspect/text.h"
#include "reference/load.h"

namespace ptspec::cli {
namespace {

struct InspectOptions {
  std::string file;
  bool json = false;
  bool all = false;
  uint64_t lines = 30;
};

int run_inspect(const InspectOptions& options) {
  if (options.lines == 0) throw Error::usage("--lines must be at least 1");
  const inspect::Inspection inspection = about_file(options.file, [&] {
    return inspect::inspect_file(open_checkpoint_file(options.file, show_progress),
                                 options.all ? inspect::Lists::Open : inspect::Lists::Brief);
  });
  const auto lines = options.all ? std::nullopt : std::optional<size_t>(options.lines);
  fmt::print("{}", options.json ? to_json(inspection, options.file) + '\n'
                                : to_text(inspection, options.file, lines));
  return kExitFine;
}

}  // namespace

void add_inspect(Command& ptspec) {
  const auto options = std::make_shared<InspectOptions>();
  ptspec
      .subcommand("inspect", "Show what is in a file, and which torch wrote it",
                  "ptspec inspect model.pt")
      .option("file", "FILE", options->file, "The checkpoint", Need::Required)
      .option("--lines", "N", options->lines, "Shorten the tree to this many lines (default 30)")
      .flag("--all", options->all, "Show the whole tree, and explain each feature")
      .flag("--json", options->json, "Print the whole tree and the summary as JSON")
      .action([options] { return run_inspect(*options); });
}

}  // namespace ptspec::cli
