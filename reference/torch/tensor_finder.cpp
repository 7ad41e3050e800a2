// The walks of SPEC.md's section 3.
#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <utility>

#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/torch/contents.h"
#include "reference/torch/dtype.h"
#include "reference/torch/numpy.h"
#include "reference/torch/path_steps.h"
#include "reference/torch/tensors.h"

namespace ptspec {
namespace {

// Sharing gives a graph many more paths than objects. So this first finds, object by object, what
// leads to a tensor, and then follows only that along every path, within a budget.
class TensorFinder {
 public:
  enum class Scope { Containers, Objects };

  TensorFinder(const Graph& graph, Ref root, Scope scope)
      : graph_(graph),
        scope_(scope),
        node_of_(graph.size(), kNoNode),
        tables_(graph.size()),
        most_steps_(kPathLimit.value_or(limits::path_steps(graph.size()))) {
    graph.kind(root);  // Throws for a Ref that is none of this graph's.
    add_node(root);
    for (uint32_t i = 0; i < nodes_.size(); ++i) expand(i);
  }

  std::vector<Ref> distinct() const {
    std::vector<Ref> found;
    for (const Node& node : nodes_) {
      if (node.is_tensor) found.push_back(node.ref);
    }
    return found;
  }

  std::vector<FoundTensor> find() && {
    mark_fruitful();
    walk();
    return std::move(found_);
  }

  // With nothing marked fruitful, the walk reports nothing and follows no second path.
  std::vector<Ref> holders() && {
    walk();
    std::vector<Ref> all(graph_.size());
    for (const Node& node : nodes_) all[node.ref.id] = node.holder;
    return all;
  }

 private:
  using Via = PathStep::Via;
  static constexpr uint32_t kNoNode = UINT32_MAX;

  enum class Seen : uint8_t { Never, InObject, OnPlainPath };

  struct Node {
    Ref ref;
    bool is_tensor = false;  // Or a numpy array.
    std::vector<PathStep> steps;
    std::vector<std::pair<uint32_t, Via>> parents;  // Those whose item or member it is.
    size_t endless_members = 0;                     // Those that lead to a cycle of modules.
    bool fruitful = false;                          // Items and members lead to a tensor.
    bool entered = false;
    Seen seen = Seen::Never;
    Ref holder;  // From which it was first seen.
  };

  // A path, from its end. The empty path is null.
  struct Trail {
    const Trail* before;
    const PathStep* step;
  };

  struct Visit {
    Node* node;
    const Trail* trail;
    Seen how;
    size_t next = 0;
  };

  Node& node_for(Ref ref) { return nodes_[node_of_[ref.id]]; }

  void add_node(Ref ref) {
    node_of_[ref.id] = static_cast<uint32_t>(nodes_.size());
    const auto array = scope_ == Scope::Objects ? as_numpy_array(graph_, ref) : std::nullopt;
    if (array) spend(array->size.size());
    nodes_.push_back({ref, array || unwrap_tensor(graph_, ref)});
  }

  void expand(uint32_t parent) {
    const auto link = [this, parent](PathStep step) {
      if (!may_hold_tensor(step.value)) return;
      spend(1);
      if (node_of_[step.value.id] == kNoNode) add_node(step.value);
      if (step.via == Via::Item || step.via == Via::Member)
        node_for(step.value).parents.emplace_back(parent, step.via);
      if (step.via == Via::Member) ++nodes_[parent].endless_members;
      nodes_[parent].steps.push_back(std::move(step));
    };
    const Ref ref = nodes_[parent].ref;
    spend(scope_ == Scope::Objects ? for_each_step(graph_, ref, link, &tables_)
                                   : for_each_item(graph_, ref, link));
    if (parent == 0 && scope_ == Scope::Objects) for_each_popped_call(graph_, link);
  }

  bool may_hold_tensor(Ref ref) const {
    const Kind kind = graph_.kind(ref);
    if (kind <= Kind::ByteArray) return false;
    if (kind == Kind::Dict) return !graph_.get<Dict>(ref).entries.empty();
    if (kind == Kind::Set || kind == Kind::FrozenSet) return scope_ == Scope::Objects;
    return kind == Kind::Object || !sequence_items(graph_, ref).empty() ||
           unwrap_tensor(graph_, ref);
  }

  void mark_fruitful() {
    std::vector<Node*> pending;
    for (Node& node : nodes_) {
      if (node.is_tensor) pending.push_back(&node);
    }
    while (!pending.empty()) {
      Node& node = *pending.back();
      pending.pop_back();
      if (std::exchange(node.fruitful, true)) continue;
      for (const auto& [parent, via] : node.parents) pending.push_back(&nodes_[parent]);
    }
  }

  // Every member counts as endless until all of its own have proved finite.
  void mark_finite() {
    std::vector<const Node*> finite;
    for (const Node& node : nodes_) {
      if (node.endless_members == 0) finite.push_back(&node);
    }
    while (!finite.empty()) {
      const Node& node = *finite.back();
      finite.pop_back();
      for (const auto& [parent, via] : node.parents) {
        if (via == Via::Member && --nodes_[parent].endless_members == 0)
          finite.push_back(&nodes_[parent]);
      }
    }
  }

  void walk() {
    mark_finite();
    visit({&nodes_.front(), nullptr, Seen::OnPlainPath});
    while (!named_queue_.empty() || !unnamed_queue_.empty()) {
      const bool unnamed = named_queue_.empty();
      std::deque<Visit>& queue = unnamed ? unnamed_queue_ : named_queue_;
      const Visit holder = queue.front();
      queue.pop_front();
      visit_unseen(holder, unnamed);
    }
  }

  // Depth first, along every path through containers and module trees.
  void visit(const Visit& start) {
    enter(start);
    while (!stack_.empty()) {
      Visit& top = stack_.back();
      if (top.next == top.node->steps.size()) {
        top.node->entered = false;
        stack_.pop_back();
        continue;
      }
      spend(1);
      const PathStep& step = top.node->steps[top.next++];
      if (step.via == Via::Item && top.how == Seen::OnPlainPath) {
        enter(after(top, step, Seen::OnPlainPath));
      } else if (step.via == Via::Member && node_for(step.value).endless_members == 0) {
        enter(after(top, step, Seen::InObject));
      }
    }
  }

  void enter(const Visit& next) {
    Node& node = *next.node;
    if (node.entered || (!node.fruitful && node.seen >= next.how)) return;
    if (node.is_tensor && node.fruitful) report(node, next.trail);
    if (node.seen == Seen::Never && scope_ == Scope::Objects && !node.steps.empty()) {
      named_queue_.push_back(next);
      unnamed_queue_.push_back(next);
    }
    node.seen = std::max(node.seen, next.how);
    node.entered = true;
    stack_.push_back(next);
  }

  // The steps are chosen first, so what one object holds under two names is listed under both.
  void visit_unseen(const Visit& holder, bool unnamed) {
    std::vector<const PathStep*> chosen;
    for (const PathStep& step : holder.node->steps) {
      if ((step.via == Via::Unnamed) == unnamed && node_for(step.value).seen == Seen::Never)
        chosen.push_back(&step);
    }
    for (const PathStep* step : chosen) visit(after(holder, *step, Seen::InObject));
  }

  Visit after(const Visit& holder, const PathStep& step, Seen how) {
    Node& node = node_for(step.value);
    if (node.seen == Seen::Never) node.holder = holder.node->ref;
    return {&node, &trails_.emplace_back(Trail{holder.trail, &step}), how};
  }

  void report(const Node& node, const Trail* trail) {
    Path path;
    for (; trail != nullptr; trail = trail->before) {
      path.push_back(name_of(graph_, *trail->step));
      // A long key costs more, and a long number more still, being converted each time.
      spend(1 + path.back().text.size() / (path.back().is_integer ? 1 : 64));
    }
    std::ranges::reverse(path);
    found_.push_back(
        {std::move(path), node.ref, graph_.get_if<Tensor>(unwrap_tensor(graph_, node.ref))});
  }

  void spend(uint64_t steps) {
    if (steps > most_steps_ - steps_) {
      throw kPathLimit.passed("the paths to the tensors are past the limit of " +
                              std::to_string(most_steps_) + " steps");
    }
    steps_ += steps;
  }

  const Graph& graph_;
  Scope scope_;
  std::vector<uint32_t> node_of_;
  std::vector<bool> tables_;
  std::deque<Node> nodes_;
  std::deque<Trail> trails_;
  std::vector<Visit> stack_;
  std::deque<Visit> named_queue_;
  std::deque<Visit> unnamed_queue_;
  std::vector<FoundTensor> found_;
  uint64_t most_steps_;
  uint64_t steps_ = 0;
};

bool has_row(const FoundTensor& found) {
  return found.dense != nullptr && !is_quantized(found.dense->dtype);
}

const Tensor& array_as_tensor(Graph& graph, const NumpyArray& array, const Path& path,
                              ArrayStorages& storages) {
  try {
    return graph.get<Tensor>(add_as_tensor(graph, array, &storages));
  } catch (Error& error) {
    error.set_place({.path = to_string(path)});
    throw;
  }
}

}  // namespace

std::vector<FoundTensor> list_all_tensors(const Graph& graph, Ref root) {
  return TensorFinder(graph, root, TensorFinder::Scope::Containers).find();
}

std::vector<FoundTensor> list_tensors(const Graph& graph, Ref root) {
  std::vector<FoundTensor> found = list_all_tensors(graph, root);
  std::erase_if(found, std::not_fn(has_row));
  return found;
}

ObjectTensors list_object_tensors(const Graph& graph, Ref root) {
  ObjectTensors all{Graph::on_top_of(graph)};
  std::map<Ref, const Tensor*> arrays;
  ArrayStorages storages;
  for (FoundTensor& found : TensorFinder(graph, root, TensorFinder::Scope::Objects).find()) {
    const std::optional<NumpyArray> array = as_numpy_array(graph, found.ref);
    if (array) {
      const Tensor*& tensor = arrays[found.ref];
      if (tensor == nullptr) tensor = &array_as_tensor(all.graph, *array, found.path, storages);
      found.dense = tensor;
    }
    const bool is_row = array ? dtype_named(array->dtype).has_value() : has_row(found);
    (is_row ? all.rows : all.others).push_back(std::move(found));
  }
  return all;
}

std::vector<Ref> first_holders(const Graph& graph, Ref root) {
  return TensorFinder(graph, root, TensorFinder::Scope::Objects).holders();
}

std::vector<Ref> distinct_tensors(const Graph& graph, Ref root) {
  return TensorFinder(graph, root, TensorFinder::Scope::Objects).distinct();
}

}  // namespace ptspec
