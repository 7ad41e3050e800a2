#include "conformance/cli/signals.h"

#include <csignal>

#include "reference/io/named_drafts.h"

namespace ptspec::cli {
namespace {

void remove_drafts_and_die(int signal) {
  remove_named_drafts();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void handle_unless_ignored(int signal, void (*handler)(int)) {
  if (std::signal(signal, handler) == SIG_IGN) std::signal(signal, SIG_IGN);
}

}  // namespace

void protect_output_from_signals() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    handle_unless_ignored(signal, remove_drafts_and_die);
  }
  // Unlike SIG_IGN, a handler does not pass to the adapters that we start.
  handle_unless_ignored(SIGXFSZ, [](int) {});
}

}  // namespace ptspec::cli
