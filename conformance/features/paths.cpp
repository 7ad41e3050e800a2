#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "conformance/features/detectors.h"
#include "reference/object/integer.h"
#include "reference/support/error.h"
#include "reference/torch/contents.h"
#include "reference/torch/tensors.h"

namespace ptspec::tags {
namespace {

// A path does not say whether a number in it is an index or a key, so this follows it.
class PathFollower {
 public:
  PathFollower(Features& found, const Graph& graph) : found_(found), graph_(graph) {}

  void follow(Ref at, const Path& path) {
    for (const PathElement& step : path) {
      const Members& members = members_of(at);
      const auto member = members.find({step.text, step.is_integer});
      const bool is_key = member != members.end();
      tag(found_, is_key ? "integer-keys" : "sequences", step.is_integer);
      at = is_key ? member->second : sequence_items(graph_, at)[std::stoull(step.text)];
    }
  }

 private:
  using Members = std::map<std::pair<std::string, bool>, Ref>;

  const Members& members_of(Ref container) {
    const auto [place, is_new] = members_.try_emplace(container);
    if (!is_new) return place->second;
    for (const Entry& entry : mapping_entries(graph_, container)) {
      const Kind kind = graph_.kind(entry.key);
      if (kind == Kind::Str) {
        place->second[{graph_.get<Str>(entry.key).text, false}] = entry.value;
      } else if (kind == Kind::Int || kind == Kind::BigInt) {
        place->second[{to_decimal(graph_, entry.key), true}] = entry.value;
      }
    }
    return place->second;
  }

  Features& found_;
  const Graph& graph_;
  std::map<Ref, Members> members_;
};

}  // namespace

void tag_paths(Features& found, const Graph& graph, Ref root) {
  tag(found, "bare-tensor", static_cast<bool>(unwrap_tensor(graph, root)));
  std::vector<FoundTensor> rows;
  try {
    rows = list_tensors(graph, root);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::Limit) throw;
    found.insert({"shared-objects", "nested-containers"});  // Nothing else gives so many paths.
  }
  PathFollower follower(found, graph);
  std::set<Ref> met;
  for (const FoundTensor& row : rows) {
    tag(found, "nested-containers", row.path.size() > 1);
    tag(found, "shared-objects", !met.insert(row.ref).second);
    if (std::ranges::any_of(row.path, &PathElement::is_integer)) follower.follow(root, row.path);
  }
}

}  // namespace ptspec::tags
