#include "reference/torch/tensors.h"

#include <algorithm>
#include <utility>

#include "reference/object/integer.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/torch/contents.h"
#include "reference/torch/dtype.h"

namespace ptspec {
namespace {

// Devices without storages, such as XLA, save a copy on the CPU, and the dtype to convert it to.
Ref copied_to_device(const Graph& graph, const Object& call) {
  const std::vector<Ref>& args = graph.get<Tuple>(call.args).items;
  const auto* copy = args.size() == 4 ? graph.get_if<Tensor>(args[0]) : nullptr;
  return copy != nullptr && as_dtype(graph, args[1]) == copy->dtype ? args[0] : Ref{};
}

// The tensor that a call wraps: old Parameters and Variables, and Parameters that stayed generic.
Ref wrapped_by_call(const Graph& graph, const Object& call) {
  const auto* function = graph.get_if<Global>(call.callable);
  if (function == nullptr || !function->module.starts_with("torch.")) return {};
  const std::string& name = function->name;
  if (name == "_rebuild_device_tensor_from_cpu_tensor") return copied_to_device(graph, call);
  if (name != "Parameter" && name != "Variable" && !name.starts_with("_rebuild_parameter"))
    return {};
  // Before torch 0.4 the tensor came first in the state.
  const auto* state = graph.get_if<Tuple>(call.state);
  const std::vector<Ref>& items = (state != nullptr ? *state : graph.get<Tuple>(call.args)).items;
  return items.empty() ? Ref{} : items[0];
}

struct Member {
  Ref value;
  Ref key;  // Absent for an item.
  size_t index = 0;
};

// Sharing gives a graph many more paths than objects. So this first finds, object by object, what
// leads to a tensor, and then follows only that, within a budget.
class TensorFinder {
 public:
  explicit TensorFinder(const Graph& graph)
      : graph_(graph), node_of_(graph.size(), kUnseen), budget_(limits::path_steps(graph.size())) {}

  std::vector<FoundTensor> find(Ref root) {
    add_node(root);
    for (size_t i = 0; i < nodes_.size(); ++i) expand(i);
    mark_fruitful();
    for (Node& node : nodes_) {
      std::erase_if(node.members,
                    [&](const Member& member) { return !node_for(member.value).fruitful; });
    }
    visit(nodes_[0]);
    return std::move(found_);
  }

 private:
  static constexpr uint32_t kUnseen = UINT32_MAX;

  struct Node {
    Ref ref;
    Ref tensor;
    std::vector<Member> members;
    std::vector<uint32_t> parents;
    bool fruitful = false;
    bool entered = false;
  };

  Node& node_for(Ref ref) { return nodes_[node_of_[ref.id]]; }

  void add_node(Ref ref) {
    node_of_[ref.id] = static_cast<uint32_t>(nodes_.size());
    nodes_.push_back({ref, unwrap_tensor(graph_, ref)});
  }

  void expand(size_t parent) {
    if (nodes_[parent].tensor) return;
    const Ref ref = nodes_[parent].ref;
    spend(mapping_cost(graph_, ref));
    for (const Entry& entry : mapping_entries(graph_, ref)) {
      const Kind kind = graph_.kind(entry.key);
      if (kind == Kind::Str || kind == Kind::Int || kind == Kind::BigInt)
        link(parent, {entry.value, entry.key});
    }
    const std::span<const Ref> items = sequence_items(graph_, ref);
    spend(items.size() / 8);
    for (size_t i = 0; i < items.size(); ++i) link(parent, {items[i], {}, i});
  }

  void link(size_t parent, const Member& member) {
    if (!may_hold_tensor(member.value)) return;
    spend(1);
    if (node_of_[member.value.id] == kUnseen) add_node(member.value);
    node_for(member.value).parents.push_back(static_cast<uint32_t>(parent));
    nodes_[parent].members.push_back(member);
  }

  bool may_hold_tensor(Ref ref) const {
    const auto* dict = graph_.get_if<Dict>(ref);
    return graph_.kind(ref) == Kind::Object || (dict != nullptr && !dict->entries.empty()) ||
           !sequence_items(graph_, ref).empty() || unwrap_tensor(graph_, ref);
  }

  void mark_fruitful() {
    std::vector<uint32_t> pending;
    for (const Node& node : nodes_) {
      if (node.tensor) pending.push_back(node_of_[node.ref.id]);
    }
    while (!pending.empty()) {
      Node& node = nodes_[pending.back()];
      pending.pop_back();
      if (std::exchange(node.fruitful, true)) continue;
      pending.insert(pending.end(), node.parents.begin(), node.parents.end());
    }
  }

  void visit(Node& node) {
    spend(1);
    if (node.tensor) return report(node);
    if (node.entered) return;
    const NestingGuard guard(depth_);
    node.entered = true;
    for (const Member& member : node.members) {
      trail_.push_back(&member);
      visit(node_for(member.value));
      trail_.pop_back();
    }
    node.entered = false;
  }

  void report(const Node& node) {
    Path path;
    path.reserve(trail_.size());
    for (const Member* member : trail_) {
      const auto* text = graph_.get_if<Str>(member->key);
      path.push_back(text != nullptr ? PathElement{text->text}
                     : member->key   ? PathElement{to_decimal(graph_, member->key), true}
                                     : PathElement{std::to_string(member->index), true});
      // A long key costs more, and a long number more still, being converted each time.
      spend(1 + path.back().text.size() / (text != nullptr ? 64 : 1));
    }
    found_.push_back({std::move(path), node.ref, graph_.get_if<Tensor>(node.tensor)});
  }

  void spend(uint64_t steps) {
    if (steps > budget_) {
      throw Error::limit("shared objects give more paths than the limit of " +
                         std::to_string(limits::path_steps(graph_.size())) + " steps");
    }
    budget_ -= steps;
  }

  const Graph& graph_;
  std::vector<uint32_t> node_of_;
  std::vector<Node> nodes_;
  std::vector<const Member*> trail_;
  std::vector<FoundTensor> found_;
  uint64_t budget_;
  size_t depth_ = 0;
};

}  // namespace

std::string dotted(const Path& path) {
  std::string text;
  for (const PathElement& element : path)
    text += (&element == path.data() ? "" : ".") + element.text;
  return text;
}

std::string to_string(const Path& path) {
  std::string text;
  for (const PathElement& element : path) {
    text += "[" + (element.is_integer ? element.text : repr(element.text)) + "]";
  }
  return text;
}

Ref unwrap_tensor(const Graph& graph, Ref ref) {
  // A Parameter around a subclass around a tensor is the deepest that occurs.
  constexpr int kMostWrappers = 8;
  for (int i = 0; ref && i < kMostWrappers; ++i) {
    switch (graph.kind(ref)) {
      case Kind::Tensor:
      case Kind::MetaTensor:
      case Kind::SparseTensor:
      case Kind::NestedTensor:
      case Kind::WrapperTensor:
        return ref;
      case Kind::Parameter:
        ref = graph.get<Parameter>(ref).data;
        break;
      case Kind::Subclassed:
        ref = graph.get<Subclassed>(ref).tensor;
        break;
      case Kind::Object:
        ref = wrapped_by_call(graph, graph.get<Object>(ref));
        break;
      default:
        return {};
    }
  }
  return {};
}

std::vector<FoundTensor> list_all_tensors(const Graph& graph, Ref root) {
  graph.kind(root);  // Throws for a Ref that is none of this graph's.
  return TensorFinder(graph).find(root);
}

std::vector<FoundTensor> list_tensors(const Graph& graph, Ref root) {
  std::vector<FoundTensor> found = list_all_tensors(graph, root);
  std::erase_if(found, [](const FoundTensor& tensor) {
    return tensor.dense == nullptr || tensor.dense->quantizer;
  });
  return found;
}

}  // namespace ptspec
