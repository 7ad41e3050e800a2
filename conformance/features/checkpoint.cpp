#include "reference/torch/checkpoint.h"

#include <algorithm>
#include <string>

#include "conformance/features/detectors.h"
#include "reference/object/walk.h"
#include "reference/torch/release.h"

namespace ptspec::tags {
namespace {

void tag_profile(Features& found, const Profile& profile) {
  tag(found, profile.container == Container::Zip ? "zip" : "legacy");
  tag(found, "protocol-" + std::to_string(profile.pickle.protocol));
  tag(found, "no-crc", !profile.crc || profile.skip_data);
  tag(found, "alignment", profile.alignment != Profile{}.alignment);
  tag(found, "skip-data", profile.skip_data);
  tag(found, "non-ascii",
      std::ranges::any_of(profile.prefix.value_or(""), [](unsigned char c) { return c >= 0x80; }));
}

// What counts wherever it occurs, even as a part of a tensor.
void tag_node(Features& found, const Checkpoint& checkpoint, Ref ref) {
  const Graph& graph = checkpoint.graph;
  if (const auto* storage = graph.get_if<Storage>(ref)) {
    tag(found, "device", storage->location != "cpu");
  } else if (const auto* typed = graph.get_if<TypedStorage>(ref)) {
    tag(found, "storage-views", typed->view.has_value());
  } else if (const auto* tensor = graph.get_if<Tensor>(ref)) {
    tag(found, "storage-views", tensor->view.has_value());
    tag(found, "old-rebuild", static_cast<bool>(tensor->constructor));
    tag(found, "old-rebuild",
        !tensor->hooks && !has(checkpoint.profile.torch, Feature::DroppedHooks));
  } else if (const auto* global = graph.get_if<Global>(ref)) {
    const bool copies = global->name.starts_with("_rebuild_device_tensor_from_") ||
                        global->name == "_rebuild_xla_tensor";
    if (copies && global->module == "torch._utils") found.insert({"cpu-copy", "device"});
    if (global->name == "_rebuild_njt")
      found.insert({"nested-tensor", "subclass", "wrapper-subclass"});
  }
}

}  // namespace

Features of_checkpoint(const Checkpoint& checkpoint) {
  Features found;
  tag_profile(found, checkpoint.profile);
  for (const Ref ref : reachable(checkpoint.graph, checkpoint.root)) {
    tag_node(found, checkpoint, ref);
  }
  tag_values(found, checkpoint.graph, checkpoint.root);
  tag_paths(found, checkpoint.graph, checkpoint.root);
  // A meta tensor may have a dtype that no file can hold data of, and that therefore has no tag.
  std::erase_if(found, [](const std::string& name) { return find_tag(name) == nullptr; });
  return found;
}

}  // namespace ptspec::tags
