#include "conformance/runner/trial.h"

#include <utility>

#include "conformance/corpus/make_case.h"
#include "conformance/description/description.h"
#include "conformance/runner/adapter/supervisor.h"
#include "conformance/runner/judge/judge.h"
#include "reference/load.h"
#include "reference/save.h"

namespace ptspec::runner {

Result try_file(Adapter& adapter, const std::filesystem::path& file) {
  const bool writes = adapter.implementation().role == Role::Writer;
  auto [item, answer] = corpus::case_of_file(file, file.stem().string(),
                                             writes ? corpus::Detail::Whole : corpus::Detail::Rows);
  // From the file, since only that has the keys of a legacy file's storages.
  if (writes && answer.description.empty()) answer.description = description::dump(load(file));
  Outcome outcome = judge(adapter, item, answer);
  return {std::move(item), std::move(outcome), adapter.implementation().role};
}

Result try_checkpoint(Adapter& adapter, const Checkpoint& checkpoint, const std::string& name) {
  const ScratchFolder folder;
  const std::filesystem::path file = folder.path() / (name + ".pt");
  save(checkpoint, file);
  return try_file(adapter, file);
}

}  // namespace ptspec::runner
