#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "conformance/compare/comparer.h"
#include "reference/torch/tensors.h"

namespace ptspec {
namespace {

// Each is what holds the values: the tensor inside a Parameter, or an array.
std::vector<std::pair<Path, Ref>> tensors_by_path(const Checkpoint& checkpoint) {
  ObjectTensors found = list_object_tensors(checkpoint.graph, checkpoint.root);
  std::ranges::move(found.others, std::back_inserter(found.rows));
  std::vector<std::pair<Path, Ref>> all;
  all.reserve(found.rows.size());
  for (FoundTensor& row : found.rows) {
    const Ref tensor = unwrap_tensor(checkpoint.graph, row.ref);
    all.emplace_back(std::move(row.path), tensor ? tensor : row.ref);
  }
  return all;
}

}  // namespace

std::optional<ValueDifference> Comparer::measure(Ref a, Ref b) {
  measuring_ = true;
  met_ = {};
  difference_ = {};
  return same(a, b) ? std::nullopt : std::optional(difference_);
}

TensorDifferences compare_tensors(const Checkpoint& a, const Checkpoint& b) {
  const std::vector<std::pair<Path, Ref>> in_b = tensors_by_path(b);
  std::map<Path, Ref> unpaired(in_b.begin(), in_b.end());
  Comparer comparer(a, b, Sameness::Values);
  std::map<std::pair<Ref, Ref>, std::optional<ValueDifference>> measured;  // For tied weights.
  TensorDifferences found;
  for (const auto& [path, tensor] : tensors_by_path(a)) {
    const auto partner = unpaired.extract(path);
    if (!partner) {
      found.only_in_first.push_back(to_string(path));
      continue;
    }
    ++found.in_both;
    const auto [known, is_new] = measured.try_emplace({tensor, partner.mapped()});
    if (is_new) known->second = comparer.measure(tensor, partner.mapped());
    if (const std::optional<ValueDifference>& difference = known->second)
      found.differing.push_back({to_string(path) + difference->path, difference->message});
  }
  for (const auto& [path, tensor] : in_b) {
    if (unpaired.contains(path)) found.only_in_second.push_back(to_string(path));
  }
  return found;
}

}  // namespace ptspec
