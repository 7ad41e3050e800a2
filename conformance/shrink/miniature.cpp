#include "conformance/shrink/miniature.h"

#include <algorithm>
#include <map>

#include "conformance/random/geometry.h"
#include "conformance/shrink/arrays.h"
#include "conformance/shrink/data.h"
#include "conformance/shrink/slots.h"
#include "conformance/shrink/storages.h"
#include "reference/object/walk.h"
#include "reference/support/limits.h"
#include "reference/torch/dtype.h"
#include "reference/torch/extent.h"
#include "reference/torch/tensors.h"
#include "reference/torch/values.h"

namespace ptspec::shrink {
namespace {

// A storage of no more elements is small as it is.
constexpr uint64_t kFewElements = 24;

// Equal sizes stay equal, and the three smallest stay apart.
Dims miniature_size(const Dims& size) {
  constexpr int64_t kMostElements = 256;
  std::set<int64_t> lengths(size.begin(), size.end());
  std::erase_if(lengths, [](int64_t length) { return length < 2; });
  Dims small = size;
  int64_t elements = 1;
  for (int64_t& length : small) {
    if (length < 2) continue;
    length = 2 + std::min<int64_t>(std::distance(lengths.begin(), lengths.find(length)), 2);
    if (elements * length > kMostElements) length = 1;
    elements *= length;
  }
  return small;
}

Dims miniature_strides(const Tensor& tensor, const Dims& size) {
  if (is_row_major(tensor)) return contiguous_strides(size);
  Dims strides(size.size());
  uint64_t old_packed = 1;
  int64_t packed = 1;
  for (const size_t dim : random::innermost_first(tensor)) {
    const auto old = static_cast<uint64_t>(tensor.stride[dim]);
    if (old == 0) continue;
    strides[dim] = old == old_packed  ? packed
                   : old > old_packed ? packed + 1
                                      : std::max<int64_t>(packed - 1, 1);
    if (tensor.size[dim] < 2) continue;
    old_packed = saturating_product(old, tensor.size[dim]);
    packed = strides[dim] * size[dim];
  }
  return strides;
}

template <class Shaped>
void miniaturise_shape(Shaped& shaped) {
  const Tensor old{.size = shaped.size, .stride = shaped.stride};
  shaped.size = miniature_size(old.size);
  shaped.stride = miniature_strides(old, shaped.size);
}

// Views that started at one place still do, and the others follow each other. Gives the bytes that
// they need.
uint64_t miniaturise_views(Graph& graph, const std::vector<Ref>& tensors) {
  std::map<uint64_t, std::vector<Ref>> by_start;
  uint64_t unit = 1;
  for (const Ref ref : tensors) {
    const auto& tensor = graph.get<Tensor>(ref);
    unit = std::max<uint64_t>(unit, info(tensor.dtype).itemsize);
    by_start[saturating_product(tensor.offset, info(tensor.dtype).itemsize)].push_back(ref);
  }
  uint64_t end = 0;
  for (const auto& [old_start, refs] : by_start) {
    const uint64_t start = old_start == 0 ? 0 : std::max((end + unit - 1) / unit * unit, unit);
    for (const Ref ref : refs) {
      auto& tensor = graph.edit<Tensor>(ref);
      miniaturise_shape(tensor);
      tensor.offset = static_cast<int64_t>(start / info(tensor.dtype).itemsize);
      if (tensor.view) {
        tensor.view->offset = std::min<int64_t>(tensor.view->offset, 1);
        tensor.view->size = tensor.offset + static_cast<int64_t>(extent(tensor));
        tensor.view->key = std::to_string(ref.id);  // One key names one window.
      }
      end = std::max(end, end_in_bytes(tensor));
    }
  }
  return (end + unit - 1) / unit * unit;
}

// The spared keep the storage, less an end that none of them shows. The others move to a copy.
void part_from_spared(Graph& graph, StorageUsers& users, const std::set<Ref>& spared) {
  Storage storage = graph.get<Storage>(users.storage);
  uint64_t end = limits::kMiB;
  const auto stays = [&](Ref ref) {
    if (!spared.contains(ref)) return false;
    end = std::max(end, end_in_bytes(graph.get<Tensor>(ref)));
    return true;
  };
  std::erase_if(users.tensors, stays);
  if (users.bare.empty() && end < storage.data->size()) {
    graph.edit<Storage>(users.storage).data = resized_data(storage.data, end);
  }
  users.bare.clear();
  storage.key.clear();
  users.storage = graph.add(std::move(storage));
  for (const Ref ref : users.tensors) graph.edit<Tensor>(ref).storage = users.storage;
}

void miniaturise_storage(Graph& graph, const StorageUsers& users, uint64_t series) {
  const uint64_t itemsize = info(users.dtype).itemsize;
  const uint64_t old_bytes = graph.get<Storage>(users.storage).data->size();
  uint64_t bytes = old_bytes;
  uint64_t old_end = 0;
  uint64_t most_shown = 0;
  for (const Ref ref : users.tensors) {
    old_end = std::max(old_end, end_in_bytes(graph.get<Tensor>(ref)));
    most_shown = std::max(most_shown, element_count(graph.get<Tensor>(ref).size));
  }
  if (std::max(old_bytes / itemsize, most_shown) > kFewElements) {
    bytes = miniaturise_views(graph, users.tensors) + (old_end < old_bytes ? itemsize : 0);
    for (const Ref ref : users.bare) {
      bytes = std::max(bytes, 2 * itemsize);
      if (graph.kind(ref) != Kind::TypedStorage) continue;
      auto& view = graph.edit<TypedStorage>(ref).view;
      if (view) view = {std::to_string(ref.id), std::min<int64_t>(view->offset, 1), 1};
    }
  }
  graph.edit<Storage>(users.storage).data =
      resized_data(counting_data(users.dtype, 0, series), bytes);
}

DType dtype_of_part(const Graph& graph, Ref part) {
  const auto* tensor = graph.get_if<Tensor>(unwrap_tensor(graph, part));
  return tensor != nullptr ? tensor->dtype : DType::Float64;
}

Ref add_part(Graph& graph, DType dtype, const Dims& size, BlobPtr data = nullptr) {
  if (!data) data = counting_data(dtype, element_count(size));
  return graph.add(
      Tensor{graph.add(Storage{std::move(data)}), dtype, 0, size, contiguous_strides(size)});
}

// A matrix of two by two with one element, in its first place.
void miniaturise_sparse(Graph& graph, Ref ref) {
  SparseTensor sparse = graph.get<SparseTensor>(ref);
  const DType index_type = dtype_of_part(graph, sparse.parts.front());
  const auto indices = [&](const Dims& size, const Dims& values) {
    return add_part(graph, index_type, size, index_data(index_type, values));
  };
  const Ref values = add_part(graph, dtype_of_part(graph, sparse.parts.back()),
                              sparse.layout.starts_with("sparse_b") ? Dims{1, 1, 1} : Dims{1});
  sparse.size = {2, 2};
  if (sparse.layout == "sparse_coo") {
    sparse.parts = {indices({2, 1}, {0, 0}), values};
  } else {
    sparse.parts = {indices({3}, {0, 1, 1}), indices({1}, {0}), values};
  }
  graph.edit<SparseTensor>(ref) = std::move(sparse);
}

void miniaturise_nested(Graph& graph, Ref ref) {
  const auto one = [&](const Dims& size, int64_t value) {
    return add_part(graph, DType::Int64, size, index_data(DType::Int64, {value}));
  };
  const DType dtype = dtype_of_part(graph, graph.get<NestedTensor>(ref).buffer);
  graph.edit<NestedTensor>(ref) = {add_part(graph, dtype, {2}), one({1, 1}, 2), one({1, 1}, 1),
                                   one({1}, 0)};
}

void miniaturise_quantized(Graph& graph, Ref ref) {
  Tensor tensor = graph.get<Tensor>(ref);
  tensor.size = miniature_size(tensor.size);
  tensor.stride = contiguous_strides(tensor.size);
  tensor.offset = 0;
  Storage storage = graph.get<Storage>(tensor.storage);
  storage.data = counting_data(tensor.dtype, element_count(tensor.size));
  storage.key.clear();
  tensor.storage = graph.add(std::move(storage));
  Quantizer& quantizer = tensor.quantizer.value();
  if (quantizer.axis) {
    const Dims channels = {tensor.size.at(*quantizer.axis)};
    const bool as_lists = graph.kind(quantizer.scale) == Kind::List;
    quantizer.scale = add_part(graph, dtype_of_part(graph, quantizer.scale), channels);
    quantizer.zero_point = add_part(
        graph, as_lists ? DType::Int64 : dtype_of_part(graph, quantizer.zero_point), channels);
  } else {
    quantizer = {graph.floating(0.5), graph.integer(1)};
  }
  graph.edit<Tensor>(ref) = std::move(tensor);
}

void miniaturise_value(Graph& graph, Ref ref) {
  if (has_parts(graph, ref)) return miniaturise_parts(graph, ref);
  if (graph.kind(ref) == Kind::MetaTensor) return miniaturise_shape(graph.edit<MetaTensor>(ref));
  if (graph.kind(ref) == Kind::WrapperTensor) {
    return miniaturise_shape(graph.edit<WrapperTensor>(ref));
  }
  if (const auto array = array_parts(graph, ref)) {
    reshape_array(graph, ref, miniature_size(array->shape));
  }
}

}  // namespace

bool has_parts(const Graph& graph, Ref ref) {
  const auto* tensor = graph.get_if<Tensor>(ref);
  return graph.kind(ref) == Kind::SparseTensor || graph.kind(ref) == Kind::NestedTensor ||
         (tensor != nullptr && tensor->quantizer);
}

void miniaturise_parts(Graph& graph, Ref ref) {
  if (graph.kind(ref) == Kind::Tensor) return miniaturise_quantized(graph, ref);
  std::string location;
  for (const Ref part : reachable(graph, ref)) {
    const auto* storage = graph.get_if<Storage>(part);
    if (storage != nullptr && (location.empty() || location == "cpu")) location = storage->location;
  }
  (graph.kind(ref) == Kind::SparseTensor ? miniaturise_sparse : miniaturise_nested)(graph, ref);
  // The bookkeeping of a nested tensor is always on the CPU.
  for (const Ref part : children(graph, ref)) {
    graph.edit<Storage>(graph.get<Tensor>(part).storage).location = location;
    if (graph.kind(ref) == Kind::NestedTensor) break;
  }
}

void miniaturise(Checkpoint& checkpoint, const std::set<Ref>& spared) {
  Graph& graph = checkpoint.graph;
  std::vector<bool> seen(graph.size());
  for (const Slot& slot : slots_of(checkpoint)) {
    if (!seen[slot.value.id] && !spared.contains(slot.value)) miniaturise_value(graph, slot.value);
    seen[slot.value.id] = true;
  }
  const auto is_spared = [&](Ref ref) { return spared.contains(ref); };
  uint64_t series = 0;
  for (StorageUsers& users : storage_users(checkpoint)) {
    if (std::ranges::any_of(users.tensors, is_spared) ||
        std::ranges::any_of(users.bare, is_spared)) {
      part_from_spared(graph, users, spared);
    }
    miniaturise_storage(graph, users, series++);
  }
}

}  // namespace ptspec::shrink
