#include "conformance/runner/explore.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>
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
  runner::Words rerun = options.adapter.command_line("explore");
  if (!discovery.avoided_before.empty()) {
    rerun.insert(rerun.end(),
                 {"--unsupported", fmt::format("{}", fmt::join(discovery.avoided_before, ","))});
  }
  result.rerun = fmt::format("{} --seed {} --first {} --count 1", runner::join_words(rerun),
                             options.search.seed, discovery.index);
  // Printed on its own and without indentation, so that it can be pasted.
  const std::string python = std::exchange(result.item.expression, "");
  const std::string before = discovery.tensors_before == discovery.tensors
                                 ? ""
                                 : " from " + runner::counted(discovery.tensors_before, "tensor");
  fmt::print("Checkpoint {} of seed {} fails. Shrunk{} to {}.\n\n{}\n", discovery.index,
             options.search.seed, before, runner::counted(discovery.tensors, "tensor"),
             to_terminal(result, terminal_style(/*verbose=*/true)));
  fmt::print("The failing file is {}{}.\n", printable(discovery.failing),
             discovery.cure.empty() ? "" : ", and passes if you " + printable(discovery.cure));
  if (options.search.keeps_going) {
    fmt::print(
        "{} saves it with torch. {}\n\n", printable(discovery.python.string()),
        discovery.feature.empty()
            ? "No single feature causes this failure, so further ones like it are only counted."
            : "Continuing without " + discovery.feature + ".");
  } else {
    fmt::print("The expected values are in {}. This, which is {}, saves the file with torch:\n\n{}",
               printable(result.item.json.string()), printable(discovery.python.string()), python);
  }
  std::fflush(stdout);
}

void show_summary(const runner::Search& search, const runner::Exploration& exploration) {
  for (const runner::AdapterFault& fault : exploration.faults) {
    fmt::print("The adapter is at fault: {}\n", printable(fault.trouble));
  }
  const std::string among = fmt::format(
      "in {} of seed {}", runner::counted(exploration.tried, "checkpoint"), search.seed);
  if (exploration.discoveries == 0) return fmt::print("No failure {}.\n", among);
  if (!search.keeps_going) return;
  for (const auto& [name, features] : exploration.also_with) {
    fmt::print("The failure of {} also comes with {}.\n", name, fmt::join(features, ", "));
  }
  fmt::print(
      "{} {}{}.\n", runner::counted(exploration.discoveries, "distinct failure"), among,
      exploration.repeats == 0 ? "" : ", and " + runner::counted(exploration.repeats, "repeat"));
  if (exploration.avoided.empty()) return;
  fmt::print("To leave out the features that failed, pass: --unsupported {}\n",
             fmt::join(exploration.avoided, ","));
}

int run_explore(ExploreOptions& options) {
  if (!options.adapter.names_an_adapter()) throw Error::usage("give --reader CMD or --writer CMD");
  if (options.search.count == 0) throw Error::usage("--count takes a number above 0");
  options.search.folder = options.out;
  const runner::Exploration exploration =
      explore(options.adapter.implementation(options.adapter.open_corpus()), options.search,
              options.adapter.pace(), [&](runner::Discovery discovery) {
                end_progress();
                show_discovery(options, std::move(discovery));
              });
  end_progress();
  show_summary(options.search, exploration);
  return exploration.discoveries == 0 && exploration.faults.empty() ? kExitFine : kExitFault;
}

}  // namespace

void add_explore(Command& ptspec) {
  const auto options = std::make_shared<ExploreOptions>();
  Command command = ptspec.subcommand(
      "explore", "Test a reader or a writer on random checkpoints, and shrink the failures",
      "ptspec explore --reader 'python3 adapter.py' --unsupported tier:extended,tier:exotic");
  options->adapter.add_to(command);
  command.heading("The search")
      .option("--seed", "N", options->search.seed, "The random seed (default 1)")
      .option("--count", "N", options->search.count, "How many checkpoints to try (default 1000)")
      .option("--first", "N", options->search.first,
              "The number of the first checkpoint to try (default 0)")
      .flag("--keep-going", options->search.keeps_going,
            "Continue after a failure, and leave out the feature that caused it")
      .option("-o,--out", "FOLDER", options->out,
              "Where to put each failure's .pt, .json and .py (default: the current folder)")
      .action([options] { return run_explore(*options); });
}

}  // namespace ptspec::cli
