#include "conformance/shrink/storages.h"

#include <map>

#include "conformance/shrink/data.h"
#include "conformance/shrink/slots.h"
#include "reference/torch/dtype.h"
#include "reference/torch/extent.h"
#include "reference/torch/values.h"

namespace ptspec::shrink {

std::vector<StorageUsers> storage_users(const Checkpoint& checkpoint) {
  const Graph& graph = checkpoint.graph;
  std::vector<StorageUsers> all;
  std::map<Ref, size_t> place_of;
  const auto users_of = [&](Ref storage, DType dtype) -> StorageUsers& {
    const auto [place, is_new] = place_of.try_emplace(storage, all.size());
    if (is_new) all.push_back({storage, dtype});
    return all[place->second];
  };
  std::vector<bool> seen(graph.size());
  for (const Slot& slot : slots_of(checkpoint)) {
    const Ref ref = slot.value;
    if (seen[ref.id]) continue;
    seen[ref.id] = true;
    if (const auto* tensor = graph.get_if<Tensor>(ref); tensor != nullptr && !tensor->quantizer) {
      users_of(tensor->storage, tensor->dtype).tensors.push_back(ref);
    } else if (const auto* typed = graph.get_if<TypedStorage>(ref)) {
      users_of(typed->storage, typed->dtype).bare.push_back(ref);
    } else if (graph.kind(ref) == Kind::Storage) {
      users_of(ref, DType::UInt8).bare.push_back(ref);
    }
  }
  return all;
}

uint64_t end_in_bytes(const Tensor& tensor) {
  const uint64_t itemsize = info(tensor.dtype).itemsize;
  if (tensor.view) return (tensor.view->offset + tensor.view->size) * itemsize;
  if (extent(tensor) == 0) return 0;
  return saturating_product(saturating_sum(tensor.offset, extent(tensor)), itemsize);
}

bool is_row_major(const Tensor& tensor) { return tensor.stride == contiguous_strides(tensor.size); }

Ref add_plain_tensor(Graph& graph, uint64_t series) {
  return graph.add(Tensor{.storage = graph.add(Storage{counting_data(DType::Float32, 2, series)}),
                          .size = {2},
                          .stride = {1}});
}

}  // namespace ptspec::shrink
