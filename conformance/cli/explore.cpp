#include "conformance/runner/explore.h"

#include <fmt/format.h>

#include <memory>

#include "conformance/cli/commands.h"
#include "conformance/cli/implementation_options.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::cli {
namespace {

struct ExploreOptions {
  ImplementationOptions adapter;
  runner::Search search{.seed = 1, .count = 1000};
  std::string out;
};

void show_discovery(const ExploreOptions& options, runner::Discovery discovery) {
  runner::Result& result = discovery.result;
  result.rerun = fmt::format("{} --seed {} --first {} --count 1",
                             runner::join_words(options.adapter.command_line("explore")),
                             options.search.seed, discovery.index);
  // Printed on its own and without indentation, so that it can be pasted.
  const std::string python = std::exchange(result.item.expression, "");
  const std::string before = discovery.tensors_before == discovery.tensors
                                 ? ""
                                 : " from " + runner::counted(discovery.tensors_before, "tensor");
  fmt::print("Checkpoint {} of seed {} fails. Shrunk{} to {}.\n\n{}\n", discovery.index,
             options.search.seed, before, runner::counted(discovery.tensors, "tensor"),
             to_terminal(result, terminal_style(/*verbose=*/true)));
  fmt::print("The expected values are in {}. This, which is {}, saves the file with torch:\n\n{}",
             printable(result.item.json.string()), printable(discovery.python.string()), python);
}

int run_explore(ExploreOptions& options) {
  if (!options.adapter.names_an_adapter()) throw Error::usage("give --reader CMD or --writer CMD");
  if (options.search.count == 0) throw Error::usage("--count takes a number above 0");
  options.search.folder = options.out;
  runner::Exploration exploration =
      explore(options.adapter.implementation(options.adapter.open_corpus()), options.search,
              options.adapter.pace());
  end_progress();
  if (exploration.discovery) {
    show_discovery(options, std::move(*exploration.discovery));
    return kExitFault;
  }
  fmt::print("No failure in {} of seed {}.\n", runner::counted(exploration.tried, "checkpoint"),
             options.search.seed);
  return kExitFine;
}

}  // namespace

void add_explore(Command& ptspec) {
  const auto options = std::make_shared<ExploreOptions>();
  Command command = ptspec.subcommand(
      "explore", "Try random checkpoints on a reader or a writer, and shrink the first failure",
      "ptspec explore --reader 'python3 adapter.py' --unsupported tier:extended,tier:exotic");
  options->adapter.add_to(command);
  command.option("--seed", "N", options->search.seed, "Names the series of checkpoints (default 1)")
      .option("--count", "N", options->search.count, "How many to try (default 1000)")
      .option("--first", "N", options->search.first, "Where in the series to start (default 0)")
      .option("-o,--out", "FOLDER", options->out,
              "Where to put the failure's .pt, .json and .py (default: here)")
      .action([options] { return run_explore(*options); });
}

}  // namespace ptspec::cli
