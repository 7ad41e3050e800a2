#include "conformance/runner/judge/skips.h"

#include <algorithm>
#include <span>

#include "reference/object/integer.h"
#include "reference/object/walk.h"

namespace ptspec::runner {
namespace {

bool is_key(const Graph& graph, Ref key, const PathElement& step) {
  if (const auto* text = graph.get_if<Str>(key)) return !step.is_integer && text->text == step.text;
  const Kind kind = graph.kind(key);
  return (kind == Kind::Int || kind == Kind::BigInt) && step.is_integer &&
         to_decimal(graph, key) == step.text;
}

// A copy of `ref` whose containers hold nothing but the way along `path`. An object stays whole.
Ref only_along(Graph& graph, Ref ref, std::span<const PathElement> path) {
  if (path.empty()) return ref;
  if (graph.kind(ref) == Kind::List || graph.kind(ref) == Kind::Tuple) {
    if (!path[0].is_integer) return ref;
    const Ref item = children(graph, ref).at(std::stoull(path[0].text));
    return graph.list({only_along(graph, item, path.subspan(1))});
  }
  for (const Entry& entry : mapping_entries(graph, ref)) {
    if (!is_key(graph, entry.key, path[0])) continue;
    const Entry kept = {entry.key, only_along(graph, entry.value, path.subspan(1))};
    const auto* object = graph.get_if<Object>(ref);
    if (object == nullptr) return graph.dict({kept});
    return graph.add(Object{.how = object->how,
                            .callable = object->callable,
                            .args = graph.tuple({}),
                            .dictitems = {kept}});
  }
  return ref;
}

}  // namespace

std::optional<std::string> feature_on_path(const Checkpoint& checkpoint, const Path& path,
                                           const tags::Features& among) {
  Checkpoint alone{Graph::on_top_of(checkpoint.graph), {}, checkpoint.profile};
  alone.root = only_along(alone.graph, checkpoint.root, path);
  const tags::Features features = tags::of_checkpoint(alone);
  const auto found = std::ranges::find_first_of(features, among);
  return found == features.end() ? std::nullopt : std::optional(*found);
}

}  // namespace ptspec::runner
