// The walks of SPEC.md's section 3.
#include "reference/torch/tensor_finder.h"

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

namespace ptspec {
namespace {

// The paths are in memory all at once, and are then printed. An object in a compressed file takes
// next to no bytes, so it is not enough to count the objects.
uint64_t most_path_length(uint64_t objects, uint64_t file_bytes) {
  constexpr uint64_t kForAnyFile = 4'000'000;
  return kPathLimit.value_or(
      kForAnyFile + limits::path_steps(std::min(objects, limits::past_first_mib(file_bytes))));
}

// Sharing gives a graph many more paths than objects. So this first finds, object by object, what
// leads to a tensor, and then follows only that along every path, within a budget.
class TensorFinder {
 public:
  // With a `refusal`, the first limit that is passed is noted there and not thrown.
  TensorFinder(const Graph& graph, Ref root, TensorScope scope, uint64_t file_bytes = Limits::kNone,
               std::optional<Finding>* refusal = nullptr)
      : graph_(graph),
        scope_(scope),
        refusal_(refusal),
        node_of_(graph.size(), kNoNode),
        tables_(graph.size()),
        search_{kPathLimit.value_or(limits::path_steps(graph.size()))},
        paths_{most_path_length(graph.size(), file_bytes)} {
    graph.kind(root);  // Throws for a Ref that is none of this graph's.
    within_limits([&] {
      add_node(root);
      for (uint32_t i = 0; i < nodes_.size(); ++i) expand(i);
    });
  }

  std::vector<Ref> distinct() const {
    std::vector<Ref> found;
    for (const Node& node : nodes_) {
      if (node.is_tensor) found.push_back(node.ref);
    }
    return found;
  }

  std::vector<FoundTensor> find() && {
    mark_finite();
    mark_fruitful();
    if (!within_limits([&] { walk_every_path(); })) walk_first_paths();
    std::vector<FoundTensor> found;
    found.reserve(rows_.size());
    for (const Row& row : rows_) within_limits([&] { found.push_back(spell(row)); });
    return found;
  }

  std::vector<Ref> holders() && {
    mark_finite();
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
    size_t rank = 0;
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
    uint64_t length;  // Of the whole path, in steps of the limit.
  };

  struct Row {
    const Node* node;
    const Trail* trail;
    uint64_t length;
  };

  struct Allowance {
    uint64_t most;
    uint64_t spent = 0;

    void spend(uint64_t steps) {
      if (steps > most - spent) {
        throw kPathLimit.passed("the paths to the tensors are past the limit of " +
                                std::to_string(most) + " steps");
      }
      spent += steps;
    }
  };

  struct Visit {
    Node* node;
    const Trail* trail;
    Seen how;
    size_t next = 0;
  };

  template <class Work>
  bool within_limits(const Work& work) {
    try {
      work();
      return true;
    } catch (const Error& error) {
      if (refusal_ == nullptr || error.kind() != Error::Kind::Limit) throw;
      if (!*refusal_) *refusal_ = error.finding();
      return false;
    }
  }

  Node& node_for(Ref ref) { return nodes_[node_of_[ref.id]]; }

  void add_node(Ref ref) {
    node_of_[ref.id] = static_cast<uint32_t>(nodes_.size());
    const auto array = scope_ == TensorScope::Objects ? as_numpy_array(graph_, ref) : std::nullopt;
    const Ref tensor = unwrap_tensor(graph_, ref);
    const auto* dense = graph_.get_if<Tensor>(tensor);
    const size_t rank = array ? array->size.size() : dense != nullptr ? dense->size.size() : 0;
    nodes_.push_back({ref, array || tensor, rank});
    if (array) search_.spend(rank);
  }

  void expand(uint32_t parent) {
    const auto link = [this, parent](PathStep step) {
      if (!may_hold_tensor(step.value)) return;
      search_.spend(1);
      if (node_of_[step.value.id] == kNoNode) add_node(step.value);
      if (step.via == Via::Item || step.via == Via::Member)
        node_for(step.value).parents.emplace_back(parent, step.via);
      if (step.via == Via::Member) ++nodes_[parent].endless_members;
      nodes_[parent].steps.push_back(std::move(step));
    };
    const Ref ref = nodes_[parent].ref;
    search_.spend(scope_ == TensorScope::Objects ? for_each_step(graph_, ref, link, &tables_)
                                                 : for_each_item(graph_, ref, link));
    if (parent == 0 && scope_ == TensorScope::Objects) for_each_popped_call(graph_, link);
  }

  bool may_hold_tensor(Ref ref) const {
    const Kind kind = graph_.kind(ref);
    if (kind <= Kind::ByteArray) return false;
    if (kind == Kind::Dict) return !graph_.get<Dict>(ref).entries.empty();
    if (kind == Kind::Set || kind == Kind::FrozenSet) return scope_ == TensorScope::Objects;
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

  void walk_every_path() {
    walk();
    for (const Row& row : rows_) paths_.spend(row.length);
  }

  void walk_first_paths() {
    for (Node& node : nodes_) {
      node.fruitful = node.entered = false;
      node.seen = Seen::Never;
    }
    rows_.clear();
    stack_.clear();
    named_queue_.clear();
    unnamed_queue_.clear();
    trails_.clear();
    walk();
    keep_shortest_rows();
  }

  // The first paths along a chain of objects add up to the square of its length.
  void keep_shortest_rows() {
    std::vector<Row*> by_length;
    by_length.reserve(rows_.size());
    for (Row& row : rows_) by_length.push_back(&row);
    std::ranges::stable_sort(by_length, {}, &Row::length);
    uint64_t total = 0;
    for (Row* row : by_length) {
      if (total <= paths_.most) total += row->length;
      if (total > paths_.most) row->node = nullptr;
    }
    std::erase_if(rows_, [](const Row& row) { return row.node == nullptr; });
  }

  // With nothing marked fruitful, this follows no second path, and so cannot pass the limit.
  void walk() {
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
    if (node.seen >= next.how) paths_.spend(1 + node.steps.size());
    if (node.is_tensor && (node.fruitful || node.seen == Seen::Never)) add_row(node, next.trail);
    if (node.seen == Seen::Never && scope_ == TensorScope::Objects && !node.steps.empty()) {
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
    const Trail trail{holder.trail, &step, length_of(holder.trail) + length_of(step)};
    return {&node, &trails_.emplace_back(trail), how};
  }

  static uint64_t length_of(const Trail* trail) { return trail != nullptr ? trail->length : 0; }

  // A long key costs more, and a long number more still, being converted each time.
  uint64_t length_of(const PathStep& step) const {
    constexpr size_t kBytesInStep = 8;
    if (!step.name.empty()) return 1 + step.name.size() / kBytesInStep;
    if (const auto* key = graph_.get_if<Str>(step.key)) return 1 + key->text.size() / kBytesInStep;
    const auto* number = graph_.get_if<BigInt>(step.key);
    return number != nullptr ? number->bytes.size() * number->bytes.size() / 4 : 1;
  }

  // Beside its path, a row has a shape and a digest.
  void add_row(const Node& node, const Trail* trail) {
    constexpr uint64_t kCostOfRow = 3;
    rows_.push_back({&node, trail, length_of(trail) + kCostOfRow + node.rank / 2});
  }

  FoundTensor spell(const Row& row) const {
    Path path;
    for (const Trail* trail = row.trail; trail != nullptr; trail = trail->before)
      path.push_back(name_of(graph_, *trail->step));
    std::ranges::reverse(path);
    path.shrink_to_fit();
    const Ref ref = row.node->ref;
    return {std::move(path), ref, graph_.get_if<Tensor>(unwrap_tensor(graph_, ref))};
  }

  const Graph& graph_;
  TensorScope scope_;
  std::optional<Finding>* refusal_;
  std::vector<uint32_t> node_of_;
  std::vector<bool> tables_;
  std::deque<Node> nodes_;
  std::deque<Trail> trails_;
  std::vector<Visit> stack_;
  std::deque<Visit> named_queue_;
  std::deque<Visit> unnamed_queue_;
  std::vector<Row> rows_;
  Allowance search_;  // For reading each object once.
  Allowance paths_;   // For entering one again, and for the rows.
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

ObjectTensors sort_into_rows(const Graph& graph, std::vector<FoundTensor> tensors) {
  ObjectTensors all{Graph::on_top_of(graph)};
  std::map<Ref, const Tensor*> arrays;
  ArrayStorages storages;
  for (FoundTensor& found : tensors) {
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

}  // namespace

std::vector<FoundTensor> list_all_tensors(const Graph& graph, Ref root) {
  return TensorFinder(graph, root, TensorScope::Containers).find();
}

std::vector<FoundTensor> list_tensors(const Graph& graph, Ref root) {
  std::vector<FoundTensor> found = list_all_tensors(graph, root);
  std::erase_if(found, std::not_fn(has_row));
  return found;
}

ObjectTensors list_object_tensors(const Graph& graph, Ref root) {
  return sort_into_rows(graph, TensorFinder(graph, root, TensorScope::Objects).find());
}

TensorListing list_tensors_within_limit(const Graph& graph, Ref root, TensorScope scope,
                                        uint64_t file_bytes) {
  std::optional<Finding> refusal;
  std::vector<FoundTensor> found = TensorFinder(graph, root, scope, file_bytes, &refusal).find();
  if (scope == TensorScope::Objects) return {sort_into_rows(graph, std::move(found)), refusal};
  std::erase_if(found, std::not_fn(has_row));
  return {{Graph::on_top_of(graph), std::move(found)}, refusal};
}

std::vector<Ref> first_holders(const Graph& graph, Ref root) {
  return TensorFinder(graph, root, TensorScope::Objects).holders();
}

std::vector<Ref> distinct_tensors(const Graph& graph, Ref root) {
  return TensorFinder(graph, root, TensorScope::Objects).distinct();
}

}  // namespace ptspec
