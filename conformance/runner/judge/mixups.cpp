#include "conformance/runner/judge/mixups.h"

#include <algorithm>

#include "conformance/runner/judge/mistakes.h"
#include "reference/object/walk.h"
#include "reference/torch/dtype.h"

namespace ptspec::runner {
namespace {

// Whether some list or tuple has the two equally far from its ends.
bool are_mirrored(const Graph& graph, const std::vector<Ref>& all, const Tensor& a, Ref b) {
  for (const Ref ref : all) {
    if (graph.kind(ref) != Kind::List && graph.kind(ref) != Kind::Tuple) continue;
    const std::vector<Ref> items = children(graph, ref);
    for (size_t i = 0; i < items.size(); ++i) {
      const Ref opposite = items[items.size() - 1 - i];
      if (graph.get_if<Tensor>(unwrap_tensor(graph, items[i])) == &a &&
          unwrap_tensor(graph, opposite) == b)
        return true;
    }
  }
  return false;
}

}  // namespace

std::vector<Mistake> find_mixups(const OwnReading& reading, const Tensor& tensor,
                                 const std::function<bool(const Tensor&)>& is_answer) {
  const Graph& graph = reading.graph();
  const std::vector<Ref> all = reachable(graph, reading.checkpoint.root);
  const auto taken = std::ranges::find_if(all, [&](Ref ref) {
    const auto* other = graph.get_if<Tensor>(ref);
    return other != nullptr && !is_quantized(other->dtype) && reading.is_small(*other) &&
           is_answer(*other);
  });
  if (taken == all.end()) return {};

  std::vector<Mistake> found;
  if (graph.get<Tensor>(*taken).storage == tensor.storage) {
    found.push_back(mistake("one-view-per-storage", "mixing up the tensors on a shared storage",
                            "storage.sharing"));
  }
  if (are_mirrored(graph, all, tensor, *taken)) {
    found.push_back(
        mistake("reverses-items", "reversing a list or a tuple", "pickle.containers", Fit::Loose));
  }
  found.push_back(
      mistake("wrong-tensor", "putting another tensor in its place", "pickle.memo", Fit::Loose));
  return found;
}

}  // namespace ptspec::runner
