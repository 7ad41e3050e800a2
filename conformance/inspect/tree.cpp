#include "conformance/inspect/tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "conformance/inspect/brief.h"
#include "conformance/inspect/storage_use.h"
#include "reference/object/walk.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/torch/contents.h"
#include "reference/torch/dtype.h"
#include "reference/torch/extent.h"
#include "reference/torch/numpy.h"
#include "reference/torch/values.h"

namespace ptspec::inspect {
namespace {

constexpr size_t kLongestName = 1'000;
constexpr uint64_t kCostOfNode = 16;  // A dimension costs 1.
constexpr uint64_t kMostRuns = 250'000;

TensorFacts facts_of_form(std::string form, std::string_view dtype, const Dims& shape,
                          uint64_t bytes) {
  return {std::move(form), std::string(dtype), shape, element_count(shape), bytes};
}

uint64_t bytes_of(const Tensor& tensor) {
  const uint64_t packing = tensor.quantizer ? info(tensor.dtype).packing : 1;
  return saturating_sum(logical_size(tensor), packing - 1) / packing;
}

// A storage that is a value of its own, as the tensor that shows all of it.
std::optional<Tensor> bare_storage(const Graph& graph, Ref ref) {
  const auto* typed = graph.get_if<TypedStorage>(ref);
  if (typed == nullptr && graph.kind(ref) != Kind::Storage) return std::nullopt;
  Tensor tensor{.storage = ref, .dtype = DType::UInt8, .stride = {1}};
  if (typed != nullptr) tensor = {.storage = typed->storage, .dtype = typed->dtype, .stride = {1}};
  const DTypeInfo& facts = info(tensor.dtype);
  const uint64_t stored = graph.get<Storage>(tensor.storage).data->size() / facts.itemsize;
  tensor.view = typed != nullptr ? typed->view : std::nullopt;
  tensor.size = {tensor.view ? tensor.view->size : static_cast<int64_t>(stored)};
  return tensor;
}

class TreeBuilder {
 public:
  TreeBuilder(Inspection& inspection, const Checkpoint& checkpoint, Lists lists)
      : nodes_(inspection.nodes),
        storages_(inspection.storages),
        graph_(checkpoint.graph),
        root_(checkpoint.root),
        lists_(lists),
        holders_(first_holders(graph_, root_)) {}

  void build() {
    pending_.push_back({.step = {.value = root_}});
    while (!pending_.empty()) {
      const Pending next = std::move(pending_.back());
      pending_.pop_back();
      add_node(next);
    }
    for (const auto& [node, ref] : repeats_) {
      if (const auto home = home_of_.find(ref.id); home != home_of_.end())
        nodes_[node].same_as = nodes_[home->second].same_as.value_or(home->second);
    }
    add_up();
    measure_storages();
  }

 private:
  struct Pending {
    std::optional<size_t> parent;
    Ref holder;
    PathStep step;
  };

  // Two tensors that are equal in this are tied.
  using Window = std::tuple<Ref, DType, int64_t, Dims, Dims, bool, bool>;

  void add_node(const Pending& place) {
    const Ref ref = place.step.value;
    Node& node = nodes_.emplace_back(Node{place.parent, place.step.via});
    if (place.parent) name_node(node, place.step);
    spend(kCostOfNode + node.name.text.size() / 16);
    node.object = ref;
    node.type = type_of(graph_, ref);
    if (const std::optional<std::string>& value = brief_of(ref)) {
      node.value = *value;
      return;
    }
    // A shared object is shown where `tensors --objects` first comes to it.
    const bool is_home = (!holders_[ref.id] || holders_[ref.id] == place.holder) &&
                         home_of_.try_emplace(ref.id, nodes_.size() - 1).second;
    node.tensor = tensor_facts(ref);
    if (node.tensor) spend(node.tensor->shape.size());
    node.kind = node.tensor ? NodeKind::Tensor : is_home ? kind_of(ref) : NodeKind::Reference;
    if (node.tensor && as_numpy_array(graph_, ref)) node.type = "numpy.ndarray";
    if (!is_home) return static_cast<void>(repeats_.emplace_back(nodes_.size() - 1, ref));
    if (const auto* dense = graph_.get_if<Tensor>(unwrap_tensor(graph_, ref))) tie(node, *dense);
    add_children(ref);
  }

  // Two bytes can repeat a tensor of any rank, or a key of any length.
  void spend(uint64_t cost) {
    spent_ += cost;
    const uint64_t most = 4 * kPathLimit.value_or(limits::path_steps(graph_.size()));
    if (spent_ <= most) return;
    throw kPathLimit.passed(fmt::format(
        "shared objects give a larger tree than the limit of {} entries", most / kCostOfNode));
  }

  void name_node(Node& node, const PathStep& step) {
    const bool huge = graph_.get_if<BigInt>(step.key) != nullptr && step.name.empty();
    node.name = huge ? PathElement{summary(graph_, step.key), true} : name_of(graph_, step);
    if (node.name.text.size() > kLongestName)
      node.name.text = node.name.text.substr(0, kLongestName) + "...";
    if (step.via == PathStep::Via::Unnamed && step.key) {
      const std::optional<std::string> brief = brief_of(step.key);
      node.key = brief ? *brief : summary(graph_, step.key);
      node.key_is_plain = brief.has_value();
    }
  }

  // A long list may be shared many times.
  const std::optional<std::string>& brief_of(Ref ref) {
    const auto [known, is_new] = briefs_.try_emplace(ref.id);
    if (is_new) known->second = in_brief(graph_, ref, lists_);
    return known->second;
  }

  NodeKind kind_of(Ref ref) const {
    const Kind kind = graph_.kind(ref);
    if (kind == Kind::Set || kind == Kind::FrozenSet) return NodeKind::Set;
    if (is_module(graph_, ref)) return NodeKind::Module;
    if (mapping_cost(graph_, ref) != 0) return NodeKind::Mapping;
    return sequence_items(graph_, ref).empty() ? NodeKind::Object : NodeKind::Sequence;
  }

  void add_children(Ref ref) {
    // The parts of an ordinary array are its shape, dtype and data.
    const NumpyRecipe recipe = numpy_recipe(graph_, ref).value_or(NumpyRecipe{});
    const auto* state = graph_.get_if<Tuple>(recipe.state);
    const bool is_ordinary = !recipe.attributes && (state == nullptr || state->items.size() == 5);
    if (as_numpy_array(graph_, ref) && is_ordinary) return;
    const size_t before = pending_.size();
    const auto add = [&](PathStep step) {
      if (!step.is_key || !brief_of(step.value))
        pending_.push_back({nodes_.size() - 1, ref, std::move(step)});
    };
    for_each_step(graph_, ref, add);
    if (ref == root_) for_each_popped_call(graph_, add);
    std::reverse(pending_.begin() + static_cast<ptrdiff_t>(before), pending_.end());
  }

  std::optional<TensorFacts> tensor_facts(Ref ref) {
    if (const std::optional<NumpyArray> array = as_numpy_array(graph_, ref)) {
      return facts_of_form("numpy", array->dtype, array->size,
                           saturating_product(element_count(array->size), array->itemsize));
    }
    if (const std::optional<Tensor> whole = bare_storage(graph_, ref)) {
      bare_.try_emplace(ref, *whole);
      return dense_facts("storage", *whole);
    }
    ref = unwrap_tensor(graph_, ref);
    if (const auto* dense = graph_.get_if<Tensor>(ref))
      return dense_facts(is_quantized(dense->dtype) ? "quantized" : "dense", *dense);
    if (const auto* meta = graph_.get_if<MetaTensor>(ref))
      return facts_of_form("meta", to_string(meta->dtype), meta->size, 0);
    if (const auto* wrapper = graph_.get_if<WrapperTensor>(ref))
      return facts_of_form("wrapper", to_string(wrapper->dtype), wrapper->size, 0);
    if (const auto* sparse = graph_.get_if<SparseTensor>(ref))
      return facts_of_parts(sparse->layout, sparse->parts, sparse->size);
    if (const auto* nested = graph_.get_if<NestedTensor>(ref))
      return facts_of_parts("nested",
                            {nested->sizes, nested->strides, nested->offsets, nested->buffer}, {});
    return std::nullopt;
  }

  TensorFacts dense_facts(std::string form, const Tensor& tensor) {
    TensorFacts facts =
        facts_of_form(std::move(form), to_string(tensor.dtype), tensor.size, bytes_of(tensor));
    facts.storage = storage_index(tensor.storage);
    facts.view = facts.bytes != graph_.get<Storage>(tensor.storage).data->size();
    return facts;
  }

  // The values are the last part. Without a shape of its own, the tensor has theirs.
  TensorFacts facts_of_parts(std::string form, const std::vector<Ref>& parts,
                             const std::optional<Dims>& shape) const {
    TensorFacts facts;
    for (const Ref part : parts) {
      const auto* tensor = graph_.get_if<Tensor>(unwrap_tensor(graph_, part));
      if (tensor == nullptr) continue;
      facts = facts_of_form("", to_string(tensor->dtype), tensor->size,
                            saturating_sum(facts.bytes, bytes_of(*tensor)));
    }
    facts.form = std::move(form);
    facts.shape = shape.value_or(facts.shape);
    return facts;
  }

  // A state_dict has a tensor object of its own for each name of a tied weight.
  void tie(Node& node, const Tensor& tensor) {
    if (node.tensor->elements == 0) return;
    const int64_t offset = tensor.offset + (tensor.view ? tensor.view->offset : 0);
    const Window window{tensor.storage, tensor.dtype, offset,    tensor.size,
                        tensor.stride,  tensor.conj,  tensor.neg};
    const auto [first, is_new] = windows_.try_emplace(window, nodes_.size() - 1);
    if (!is_new) node.same_as = first->second;
    if (is_new && !used_.insert(tensor.storage).second) node.tensor->view = true;
  }

  size_t storage_index(Ref storage) {
    return storage_places_.try_emplace(storage, storage_places_.size()).first->second;
  }

  void add_up() {
    for (size_t i = nodes_.size(); i-- > 0;) {
      Node& node = nodes_[i];
      if (node.tensor && !node.same_as) {
        node.tensors += 1;
        node.bytes = saturating_sum(node.bytes, node.tensor->bytes);
      }
      if (!node.parent) continue;
      nodes_[*node.parent].tensors += node.tensors;
      nodes_[*node.parent].bytes = saturating_sum(nodes_[*node.parent].bytes, node.bytes);
    }
  }

  // The parts of sparse and quantised tensors use storages too.
  void measure_storages() {
    std::map<Ref, std::vector<const Tensor*>> users;
    for (Ref ref{0}; ref.id < graph_.size(); ++ref.id) {
      if (graph_.kind(ref) == Kind::Storage) users[ref];
      if (const auto* tensor = graph_.get_if<Tensor>(ref)) users[tensor->storage].push_back(tensor);
    }
    for (const auto& [ref, whole] : bare_) users[whole.storage].push_back(&whole);
    storages_.resize(users.size());
    uint64_t runs_left = kMostRuns;
    for (const auto& [storage, tensors] : users)
      storages_[storage_index(storage)] = use_of(graph_.get<Storage>(storage), tensors, runs_left);
  }

  std::vector<Node>& nodes_;
  std::vector<StorageUse>& storages_;
  const Graph& graph_;
  Ref root_;
  Lists lists_;
  std::vector<Ref> holders_;
  std::vector<Pending> pending_;
  std::unordered_map<uint32_t, size_t> home_of_;
  std::unordered_map<uint32_t, std::optional<std::string>> briefs_;
  std::vector<std::pair<size_t, Ref>> repeats_;
  std::map<Window, size_t> windows_;
  std::set<Ref> used_;
  std::map<Ref, size_t> storage_places_;
  std::map<Ref, Tensor> bare_;
  uint64_t spent_ = 0;
};

}  // namespace

void describe_contents(Inspection& inspection, const Checkpoint& checkpoint, Lists lists) {
  TreeBuilder(inspection, checkpoint, lists).build();
}

}  // namespace ptspec::inspect
