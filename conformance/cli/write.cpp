#include "conformance/check/doubts.h"
#include "conformance/cli/commands.h"
#include "conformance/cli/progress.h"
#include "conformance/cli/warnings.h"
#include "conformance/description/description.h"
#include "reference/save.h"
#include "reference/support/error.h"

namespace ptspec::cli {
namespace {

struct WriteOptions {
  std::string description;
  std::string output;
};

int run_write(const WriteOptions& options) try {
  if (std::error_code absent;
      std::filesystem::is_regular_file(options.output, absent) &&
      std::filesystem::equivalent(options.description, options.output, absent)) {
    throw Error::usage("-o names the description itself; give the checkpoint a name of its own");
  }
  const Checkpoint checkpoint = description::read(options.description, show_progress);
  save(checkpoint, options.output);
  if (const auto repeat = rules::repeated_key(checkpoint)) warn(options.output, *repeat);
  const auto trouble = rules::trouble_with_output(checkpoint, options.output,
                                                  read_back(options.output), rules::Loads::Any);
  if (trouble) warn(options.output, *trouble);
  return kExitFine;
} catch (Error& error) {
  // What cannot be saved is the description's fault.
  if (error.kind() != Error::Kind::Io) error.set_file(options.description);
  throw;
}

}  // namespace

void add_write(Command& ptspec) {
  const auto options = std::make_shared<WriteOptions>();
  ptspec
      .subcommand(
          "write", "Turn a JSON description into the file that torch.save would write",
          R"(echo '{"value": {"dict": {"w": {"tensor": "float32", "values": [1, 2]}}}}' > w.json)"
          "\n  ptspec write w.json -o w.pt")
      .option("description", "FILE", options->description,
              "The description, written by hand or by 'ptspec dump --data'", Need::Required)
      .option("-o,--output", "FILE", options->output, "The checkpoint to write", Need::Required)
      .action([options] { return run_write(*options); });
}

}  // namespace ptspec::cli
