#include "conformance/corpus/export.h"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/corpus/on_demand.h"
#include "conformance/corpus/update.h"
#include "conformance/corpus/verify.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::corpus {
namespace {

namespace fs = std::filesystem;

// The JSON file of a series gains its rows.
void make_large_case(const Case& item, Update& update) {
  MadeCase made = make_on_demand(item, update.stage(item.id + ".pt"));
  write_case_json(made, update.stage(item.id + ".json"));
  update.corpus().cases.push_back(std::move(made.item));
}

void copy_case(const Corpus& from, const Case& item, Large large, Update& update) {
  const bool has_file = from.find(item.id) != nullptr;
  const std::vector<std::string> problems = verify(item, has_file);
  if (!problems.empty()) throw Error::io(problems[0] + "; see 'ptspec corpus verify'");
  if (!has_file && large == Large::Leave) {
    update.copy(item.json, "on-demand" / item.json.filename());
    return update.corpus().on_demand.push_back(item);
  }
  if (!has_file) return make_large_case(item, update);
  update.copy(item.file, item.id + ".pt");
  update.copy(item.json, item.id + ".json");
  update.corpus().cases.push_back(item);
  if (item.source && !item.source->script.empty()) {
    update.copy(from.folder / script_path(*item.source), script_path(*item.source));
  }
}

}  // namespace

void export_to(const Corpus& corpus, const std::vector<Case>& cases, Large large,
               const fs::path& folder) {
  try {
    if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
      throw Error::usage(printable(folder.string()) + " exists; give a new or empty folder");
    }
    Update update(folder);
    update.corpus() = {folder, corpus.torch, corpus.preamble, corpus.features};
    for (const Case& item : cases) copy_case(corpus, item, large, update);
    for (const char* name :
         {"README.md", "LICENSE", "manifest.schema.json", "case.schema.json", ".gitattributes"}) {
      if (fs::exists(corpus.folder / name)) update.copy(corpus.folder / name, name);
    }
    update.commit();
  } catch (const fs::filesystem_error& error) {
    throw Error::io(
        fmt::format("cannot export to {}: {}", printable(folder.string()), error.code().message()));
  }
}

}  // namespace ptspec::corpus
