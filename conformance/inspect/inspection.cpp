#include "conformance/inspect/inspection.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "conformance/inspect/brief.h"
#include "conformance/inspect/tree.h"
#include "reference/load.h"
#include "reference/torch/extent.h"

namespace ptspec::inspect {
namespace {

std::vector<Total> totals_of(const std::vector<Node>& nodes) {
  std::map<std::pair<std::string, std::string>, Total> by_kind;
  for (const Node& node : nodes) {
    if (!node.tensor || node.same_as) continue;
    const TensorFacts& tensor = *node.tensor;
    Total& total = by_kind[{tensor.form, tensor.dtype}];
    total = {tensor.form, tensor.dtype, total.tensors + 1,
             saturating_sum(total.elements, tensor.elements),
             saturating_sum(total.bytes, tensor.bytes)};
  }
  std::vector<Total> totals;
  totals.reserve(by_kind.size());
  for (auto& [kind, total] : by_kind) totals.push_back(std::move(total));
  std::ranges::stable_sort(totals, std::greater(), &Total::bytes);
  return totals;
}

// The whole graph, since the calls that made the tensors are no longer reached from the root.
std::vector<std::string> globals_of(const Graph& graph) {
  std::set<std::string> names;
  for (const Ref global : graph.globals()) names.insert(name_of(graph.get<Global>(global)));
  return {names.begin(), names.end()};
}

std::optional<std::string> pickler_of(const Profile& profile,
                                      const std::vector<std::string>& globals) {
  for (std::string package : {"dill", "cloudpickle"}) {
    const auto is_its = [&](const std::string& name) { return name.starts_with(package + "."); };
    if (std::ranges::any_of(globals, is_its)) return package;
  }
  if (profile.pickle.flavour == pickle::Flavour::Dill) return "dill";
  if (profile.pickle.flavour == pickle::Flavour::Python) return "pickle.py";
  return std::nullopt;
}

Writer writer_of(const Profile& profile, const LoadReport& report, const Inspection& inspection) {
  return {.oldest = report.writer.oldest,
          .newest = report.writer.newest,
          .host = report.writer.host,
          .protocol = profile.pickle.protocol,
          .python2 = report.writer.python2,
          .big_endian = report.big_endian || !profile.sys_info.little_endian,
          .pickler = pickler_of(profile, inspection.globals)};
}

}  // namespace

Inspection inspect_file(const BlobPtr& file, Lists lists) {
  LoadReport report;
  const Checkpoint checkpoint = load(file, {.report = &report, .read_storages = false});
  Inspection inspection{.legacy = !report.archive, .file_bytes = file->size()};
  describe_contents(inspection, checkpoint, lists);
  inspection.totals = totals_of(inspection.nodes);
  for (const size_t place : report.unused_records) {
    const Record& record = report.archive->records()[place];
    inspection.unused_records.push_back({record.name, record.data->size()});
  }
  inspection.globals = globals_of(checkpoint.graph);
  inspection.features = tags::of_file(checkpoint, report, *file);
  inspection.writer = writer_of(checkpoint.profile, report, inspection);
  if (checkpoint.profile.skip_data)
    inspection.notes.emplace_back(
        "its storages have no CRC, as when skip_data leaves out their values");
  for (const Finding& finding : report.findings) inspection.notes.push_back(finding.message);
  return inspection;
}

}  // namespace ptspec::inspect
