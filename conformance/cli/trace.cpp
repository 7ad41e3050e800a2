#include "conformance/trace/trace.h"

#include "conformance/cli/commands.h"
#include "conformance/cli/progress.h"
#include "conformance/cli/standard_output.h"
#include "conformance/trace/html.h"
#include "conformance/trace/text.h"
#include "reference/io/file.h"
#include "reference/repair/identify.h"

namespace ptspec::cli {
namespace {

struct TraceOptions {
  std::string file;
  std::optional<std::string> html;
};

bool holds_checkpoint(const std::string& path) {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return false;
  return is_checkpoint_file({.data = open_file(path)});
}

void write_page(const trace::Trace& trace, const TraceOptions& options) {
  std::error_code absent;
  if (std::filesystem::equivalent(options.file, *options.html, absent) ||
      holds_checkpoint(*options.html)) {
    throw Error::usage("--html names a checkpoint; give the page a name of its own");
  }
  OutputFile page(*options.html);
  trace::write_html(trace, page);
  page.commit();
}

int run_trace(const TraceOptions& options) {
  const trace::Trace trace(options.file, show_progress);
  if (options.html) {
    write_page(trace, options);
  } else {
    StandardOutput out;
    trace::write_text(trace, out);
  }
  if (trace.fault()) throw Error(*trace.fault());
  return kExitFine;
}

}  // namespace

void add_trace(Command& ptspec) {
  const auto options = std::make_shared<TraceOptions>();
  ptspec
      .subcommand("trace", "Show the step of torch.save that writes each byte of a file",
                  "ptspec trace --html model.html model.pt")
      .option("file", "FILE", options->file, "The checkpoint", Need::Required)
      .option("--html", "PAGE", options->html,
              "Write an interactive HTML page instead of printing text")
      .action([options] { return run_trace(*options); });
}

}  // namespace ptspec::cli
