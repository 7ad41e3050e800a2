#include <cstdio>
#include <exception>
#include <new>

#include "conformance/cli/commands.h"
#include "conformance/cli/progress.h"
#include "conformance/cli/signals.h"
#include "conformance/runner/adapter/meter.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::cli {
namespace {

void define_commands(Command& ptspec) {
  add_validate(ptspec);
  add_explore(ptspec);
  add_shrink(ptspec);
  add_report(ptspec);
  add_explain(ptspec);
  add_corpus(ptspec);

  add_inspect(ptspec);
  add_check(ptspec);
  add_tensors(ptspec);
  add_diff(ptspec);
  add_rewrite(ptspec);
  add_trace(ptspec);
  add_dump(ptspec);
  add_write(ptspec);
}

int fail(const char* message, int code) {
  std::fflush(stdout);
  std::fprintf(stderr, "ptspec: %s\n", message);
  return code;
}

int run(int argc, char** argv) {
  try {
    protect_output_from_signals();
    const FileProgress progress;
    const int code = Command::main(argc, argv, define_commands);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return code;
    return fail("could not write to standard output", kExitUsage);
  } catch (const Error& error) {
    return fail(error.what(), error.blames_input() ? kExitFault : kExitUsage);
  } catch (const std::bad_alloc&) {
    return fail("out of memory: the input needs more than this process's limit", kExitUsage);
  } catch (const std::exception& error) {
    return fail(printable(error.what()).c_str(), kExitUsage);
  }
}

}  // namespace
}  // namespace ptspec::cli

int main(int argc, char** argv) {
  if (argc > 3 && argv[1] == ptspec::runner::kMeterArgument)
    return ptspec::runner::run_meter(argv[2], argv + 3);
  return ptspec::cli::run(argc, argv);
}
