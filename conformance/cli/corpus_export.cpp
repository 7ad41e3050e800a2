#include <fmt/format.h>

#include <memory>

#include "conformance/cli/corpus.h"
#include "conformance/cli/implementation_options.h"
#include "conformance/corpus/export.h"
#include "conformance/runner/baseline.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::cli {
namespace {

struct CorpusExportOptions {
  CaseFilter filter;
  std::string folder;
  bool large = false;
  std::vector<std::string> unsupported;
  std::optional<std::string> baseline;
};

void mark_unsupported(const tags::Features& lacking, corpus::Case& item) {
  item.marks.unsupported = item.features;
  std::erase_if(item.marks.unsupported,
                [&](const std::string& name) { return !lacking.contains(name); });
}

void mark_known_failure(const runner::Baseline& baseline, corpus::Case& item) {
  const runner::BaselineLine* line = baseline.find(item.id);
  item.marks.known_failure = line == nullptr ? "" : line->verdict ? name_of(*line->verdict) : "any";
  item.marks.newer_than_baseline = line == nullptr && baseline.predates(item);
}

// An option that is not given leaves the marks of an earlier export as they are.
void mark(const CorpusExportOptions& options, const corpus::Corpus& all,
          std::vector<corpus::Case>& cases) {
  if (!options.unsupported.empty()) {
    const tags::Features lacking = features_in("--unsupported", options.unsupported, all);
    for (corpus::Case& item : cases) mark_unsupported(lacking, item);
  }
  if (options.baseline) {
    const runner::Baseline baseline = runner::read_baseline(*options.baseline);
    for (corpus::Case& item : cases) mark_known_failure(baseline, item);
  }
}

int export_cases(const CorpusExportOptions& options) {
  if (options.folder.empty()) throw Error::usage("the folder's name is empty");
  const corpus::Corpus all = options.filter.open_corpus();
  std::vector<corpus::Case> chosen = options.filter.choose_from(all);
  mark(options, all, chosen);
  size_t left = 0;
  for (const corpus::Case& item : chosen) {
    if (!options.large && all.find(item.id) == nullptr) ++left;
  }
  export_to(all, chosen, options.large ? corpus::Large::Make : corpus::Large::Leave,
            options.folder);
  fmt::print("exported {} cases to {}{}\n", chosen.size() - left, printable(options.folder),
             left == 0 ? "" : fmt::format("; --large would generate {} more", left));
  return kExitFine;
}

}  // namespace

void add_corpus_export(Command& parent) {
  auto options = std::make_shared<CorpusExportOptions>();
  Command command =
      parent.subcommand("export", "Copy cases into a folder, for use in your own tests",
                        "ptspec corpus export testdata/ptspec --tier core");
  command.option("folder", "FOLDER", options->folder, "A new or empty folder", Need::Required);
  options->filter.add_to(command);
  command
      .flag("--large", options->large,
            "Also generate the large cases; those over 4 GiB are sparse files")
      .option("--unsupported", "FEATURES", options->unsupported,
              "Mark the cases that have any of these features as unsupported")
      .option("--baseline", "FILE", options->baseline,
              "Mark the cases in this baseline as known failures", Need::NotEmpty)
      .action([options] { return export_cases(*options); });
}

}  // namespace ptspec::cli
