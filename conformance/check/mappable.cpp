#include "conformance/check/mappable.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "reference/support/text.h"
#include "reference/torch/dtype.h"

namespace ptspec::rules {
namespace {

constexpr uint64_t kLargestElement = 16;

// The largest element that views each blob.
std::unordered_map<const Blob*, uint64_t> element_sizes(const Graph& graph) {
  std::unordered_map<const Blob*, uint64_t> sizes;
  const auto note = [&](Ref storage, DType dtype) {
    uint64_t& size = sizes[graph.get<Storage>(storage).data.get()];
    size = std::max<uint64_t>(size, info(dtype).itemsize);
  };
  for (Ref ref{0}; ref.id < graph.size(); ++ref.id) {
    if (const auto* tensor = graph.get_if<Tensor>(ref)) note(tensor->storage, tensor->dtype);
    if (const auto* typed = graph.get_if<TypedStorage>(ref)) note(typed->storage, typed->dtype);
    if (graph.kind(ref) == Kind::Storage) note(ref, DType::UInt8);
  }
  return sizes;
}

}  // namespace

std::string why_not_mappable(const Checkpoint& checkpoint, const LoadReport& report) {
  if (!report.archive) return "torch.load cannot map a legacy file";
  if (report.big_endian) return "the storages are big-endian, so they have to be copied";
  if (std::ranges::count(report.findings, "storage.excess", &Finding::rule) != 0) {
    return "a record is longer than its storage";
  }
  std::vector<const Record*> suspects;
  for (const Record& record : report.archive->records()) {
    const bool in_place = !record.compressed && record.data_offset % kLargestElement == 0;
    if (!in_place && record.data->size() > 0) suspects.push_back(&record);
  }
  if (suspects.empty()) return {};
  const auto sizes = element_sizes(checkpoint.graph);
  for (const Record* record : suspects) {
    const auto size = sizes.find(record->data.get());
    if (size == sizes.end()) continue;
    if (record->compressed) {
      return fmt::format("record {} is compressed, and torch.load(mmap=True) would misread it",
                         repr(record->name));
    }
    if (record->data_offset % size->second != 0) {
      return fmt::format("record {} has elements of {} bytes, and starts at offset {}",
                         repr(record->name), size->second, record->data_offset);
    }
  }
  return {};
}

}  // namespace ptspec::rules
