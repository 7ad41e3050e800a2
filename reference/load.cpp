#include "reference/load.h"

#include "reference/format/legacy_checkpoint.h"
#include "reference/format/zip_checkpoint.h"

namespace ptspec {
namespace {

Checkpoint load_input(Input input, const LoadOptions& options) {
  LoadReport unwanted;
  LoadReport& report = options.report != nullptr ? *options.report : unwanted;
  report = {.archive = std::move(input.archive), .findings = std::move(input.findings)};
  return report.archive ? load_zip(report, options.repair) : load_legacy(input.legacy, report);
}

}  // namespace

Checkpoint load(const std::filesystem::path& path, const LoadOptions& options) {
  return about_file(path.string(),
                    [&] { return load_input(open_input(path, options.repair), options); });
}

Checkpoint load(const BlobPtr& file, const LoadOptions& options) {
  return load_input(open_input(file, options.repair), options);
}

void verify_storages(const Checkpoint& checkpoint) {
  for (Ref ref{0}; ref.id < checkpoint.graph.size(); ++ref.id) {
    if (const auto* storage = checkpoint.graph.get_if<Storage>(ref)) storage->data->verify();
  }
}

}  // namespace ptspec
