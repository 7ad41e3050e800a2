#include <fmt/format.h>

#include <memory>

#include "conformance/cli/corpus.h"
#include "conformance/corpus/export.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::cli {
namespace {

struct CorpusExportOptions {
  CaseFilter filter;
  std::string folder;
  bool large = false;
};

int export_cases(const CorpusExportOptions& options) {
  if (options.folder.empty()) throw Error::usage("the folder's name is empty");
  const corpus::Corpus all = options.filter.open_corpus();
  const std::vector<corpus::Case> chosen = options.filter.choose_from(all);
  size_t left = 0;
  for (const corpus::Case& item : chosen) {
    if (!options.large && all.find(item.id) == nullptr) ++left;
  }
  export_to(all, chosen, options.large ? corpus::Large::Make : corpus::Large::Leave,
            options.folder);
  fmt::print("exported {} cases to {}{}\n", chosen.size() - left, printable(options.folder),
             left == 0 ? "" : fmt::format("; --large would make {} more", left));
  return kExitFine;
}

}  // namespace

void add_corpus_export(Command& parent) {
  auto options = std::make_shared<CorpusExportOptions>();
  Command command = parent.subcommand("export", "Copy cases out, as a corpus of their own",
                                      "ptspec corpus export testdata/ptspec --tier core");
  command.option("folder", "FOLDER", options->folder, "A new or empty folder", Need::Required);
  options->filter.add_to(command);
  command.flag("--large", options->large, "Also make the files over 4 GiB, which are mostly holes")
      .action([options] { return export_cases(*options); });
}

}  // namespace ptspec::cli
