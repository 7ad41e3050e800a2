// The first pass. It gets rid of the bulk of the data with as few large tries as it can: most
// failures need none of it, and most others need one tensor, of which there are many alike.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <map>

#include "conformance/shrink/arrays.h"
#include "conformance/shrink/data.h"
#include "conformance/shrink/miniature.h"
#include "conformance/shrink/passes.h"
#include "conformance/shrink/slots.h"
#include "conformance/shrink/storages.h"
#include "reference/object/walk.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/torch/dtype.h"
#include "reference/torch/extent.h"

namespace ptspec::shrink {
namespace {

// A value that holds data, and the bytes that a file needs to keep it as it is.
struct Bulk {
  Ref ref;
  uint64_t bytes = 0;
};

using Bulks = std::vector<Bulk>;

uint64_t bytes_needed(const Graph& graph, Ref ref) {
  if (const auto array = array_parts(graph, ref)) return array->bytes;
  const Kind kind = graph.kind(ref);
  if (!has_parts(graph, ref) && kind != Kind::Storage && kind != Kind::TypedStorage) {
    return kind == Kind::Tensor ? end_in_bytes(graph.get<Tensor>(ref)) : 0;
  }
  uint64_t bytes = 0;
  for (const Ref part : reachable(graph, ref)) {
    if (const auto* storage = graph.get_if<Storage>(part)) bytes += storage->data->size();
  }
  return bytes;
}

Bulks bulks_of(const Checkpoint& checkpoint) {
  Bulks bulks;
  std::vector<bool> seen(checkpoint.graph.size());
  for (const Slot& slot : slots_of(checkpoint)) {
    if (seen[slot.value.id]) continue;
    seen[slot.value.id] = true;
    const uint64_t bytes = bytes_needed(checkpoint.graph, slot.value);
    if (bytes > 0) bulks.push_back({slot.value, bytes});
  }
  return bulks;
}

uint64_t total_bytes(const Bulks& bulks) {
  uint64_t total = 0;
  for (const Bulk& bulk : bulks) total += bulk.bytes;
  return total;
}

// How a pickle writes the number, and whether its top bit is set.
int number_class(uint64_t number) {
  constexpr uint64_t kBounds[] = {1, 1U << 7U, 1U << 8U, 1U << 15U, 1U << 16U, 1U << 31U};
  return static_cast<int>(std::ranges::upper_bound(kBounds, number) - std::begin(kBounds));
}

// Equal for two values that a reader is unlikely to tell apart.
std::string likeness(const Graph& graph, const Bulk& bulk) {
  std::string text =
      fmt::format("{} {}", to_string(graph.kind(bulk.ref)), std::bit_width(bulk.bytes) / 2);
  const auto* tensor = graph.get_if<Tensor>(bulk.ref);
  if (tensor == nullptr || tensor->quantizer) return text;
  const Blob& data = *graph.get<Storage>(tensor->storage).data;
  std::set<int> numbers = {number_class(data.size() / info(tensor->dtype).itemsize)};
  for (const int64_t size : tensor->size) numbers.insert(number_class(size));
  for (const int64_t stride : tensor->stride) numbers.insert(number_class(stride));
  const uint64_t end = bulk.bytes / info(tensor->dtype).itemsize;
  const bool odd = first_odd_float(data, tensor->dtype, end - extent(*tensor), end).has_value();
  return fmt::format("{} {} {} {} {} {}", text, info(tensor->dtype).name, is_row_major(*tensor),
                     number_class(tensor->offset), fmt::join(numbers, ","), odd);
}

// The smallest of each likeness, in bundles of rising size.
std::vector<Bulks> bundles_of_specimens(const Graph& graph, Bulks bulks) {
  constexpr uint64_t kGrowth = 8;
  std::ranges::stable_sort(bulks, {}, &Bulk::bytes);
  std::set<std::string> met;
  std::vector<Bulks> bundles;
  uint64_t most = limits::kMiB / kGrowth;
  for (const Bulk& bulk : bulks) {
    if (!met.insert(likeness(graph, bulk)).second) continue;
    if (bundles.empty() || total_bytes(bundles.back()) + bulk.bytes > most) {
      bundles.emplace_back();
      most = saturating_product(most, kGrowth);
    }
    bundles.back().push_back(bulk);
  }
  return bundles;
}

std::set<Ref> refs_of(const Bulks& bulks) {
  std::set<Ref> refs;
  for (const Bulk& bulk : bulks) refs.insert(bulk.ref);
  return refs;
}

bool holds_with_only(Search& search, const Bulks& spared) {
  return search.attempt({Trait::Shape, "make the tensors small, with neutral data"},
                        [&](Sample& sample) { miniaturise(sample.checkpoint, refs_of(spared)); });
}

// Absent if the path leads to no tensor.
Ref tensor_at(const Checkpoint& checkpoint, const Path& path) {
  try {
    for (const FoundTensor& found : list_all_tensors(checkpoint.graph, checkpoint.root)) {
      if (found.path == path) return unwrap_tensor(checkpoint.graph, found.ref);
    }
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::Limit) throw;
  }
  return {};
}

bool holds_with_suspect(Search& search) {
  const std::shared_ptr<const Sample> base = search.best();
  const std::vector<Path>& paths = search.options().suspects;
  const Ref suspect = paths.empty() ? Ref{} : tensor_at(base->checkpoint, paths.front());
  if (!suspect) return false;
  const auto holds = [&](const std::set<Ref>& kept, const std::set<Ref>& spared) {
    return search.attempt({Trait::Item, "keep one wrong tensor alone"}, [&](Sample& sample) {
      keep_only(sample, kept);
      miniaturise(sample.checkpoint, spared);
    });
  };
  std::set<Ref> sharers = {suspect};
  for (const StorageUsers& users : storage_users(base->checkpoint)) {
    if (std::ranges::count(users.tensors, suspect) == 0) continue;
    sharers.insert(users.tensors.begin(), users.tensors.end());
  }
  return holds({suspect}, {}) || holds(sharers, {}) || holds({suspect}, {suspect});
}

void halve(Search& search, Bulks& needed) {
  while (needed.size() > 1 && total_bytes(needed) > limits::kMiB) {
    auto middle = needed.begin() + 1;
    for (uint64_t bytes = needed.front().bytes, half = total_bytes(needed) / 2;
         middle + 1 != needed.end() && bytes + middle->bytes <= half; ++middle) {
      bytes += middle->bytes;
    }
    Bulks first(needed.begin(), middle);
    Bulks second(middle, needed.end());
    if (holds_with_only(search, first)) {
      needed = std::move(first);
    } else if (holds_with_only(search, second)) {
      needed = std::move(second);
    } else {
      return;
    }
  }
}

}  // namespace

bool cut_down_data(Search& search) {
  if (holds_with_suspect(search)) return true;
  if (holds_with_only(search, {})) {
    search.attempt({Trait::Key, "make names and numbers neutral"}, hide_all_secrets);
    return true;
  }
  const std::shared_ptr<const Sample> base = search.best();
  Bulks needed = bulks_of(base->checkpoint);
  if (total_bytes(needed) <= limits::kMiB) return search.confirm();

  const std::vector<Bulks> bundles = bundles_of_specimens(base->checkpoint.graph, needed);
  const auto holding = std::ranges::find_if(
      bundles, [&](const Bulks& bundle) { return holds_with_only(search, bundle); });
  if (holding != bundles.end()) needed = *holding;
  if (holding == bundles.end() && !search.confirm()) return false;
  halve(search, needed);
  search.attempt({Trait::Item, "remove the other values"},
                 [&](Sample& sample) { keep_only(sample, refs_of(needed)); });
  return true;
}

}  // namespace ptspec::shrink
