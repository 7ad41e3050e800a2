#include "conformance/corpus/generated.h"

#include <fmt/format.h>

#include "conformance/corpus/manifest.h"
#include "conformance/corpus/update.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::corpus {
namespace {

Error holds_users_case(const Corpus& corpus, const Case& item) {
  return Error::usage(fmt::format(
      "{} holds cases of your own, such as {}, which generating ptspec's corpus would delete; "
      "'ptspec corpus regenerate' makes yours again",
      printable(corpus.folder.string()), item.id));
}

}  // namespace

void require_no_users_cases(const Corpus& corpus) {
  for (const Case& item : corpus.cases) {
    if (item.source) throw holds_users_case(corpus, item);
  }
}

size_t store_generated(const Generated& generated, const std::filesystem::path& folder) {
  Update update(folder);
  const Corpus before = update.corpus();
  require_no_users_cases(before);
  // A manifest that was written by hand names no sources, but its topics are not ours.
  for (const Case& item : before.cases) {
    const bool is_ours = std::filesystem::exists((generated.drafts / item.id).parent_path());
    if (!is_ours && !std::filesystem::equivalent(folder, generated.docs)) {
      throw holds_users_case(before, item);
    }
  }
  update.corpus() = {folder,
                     generated.torch,
                     generated.preamble,
                     {tags::vocabulary().begin(), tags::vocabulary().end()}};
  for (const auto& entry : std::filesystem::recursive_directory_iterator(generated.drafts)) {
    if (entry.path().extension() != ".json") continue;
    MadeCase made = read_case(entry.path());
    for (const char* ending : {".pt", ".json"}) update.allow_replacing(made.item.id + ending);
    update.put(std::move(made));
  }
  for (const char* name : {"README.md", "LICENSE", "manifest.schema.json", "case.schema.json"}) {
    update.allow_replacing(name);
    update.copy(generated.docs / name, name);
  }
  return update.commit();
}

}  // namespace ptspec::corpus
