#include "conformance/random/classes.h"

#include <algorithm>
#include <map>

#include "conformance/random/geometry.h"
#include "conformance/random/slots.h"
#include "conformance/random/words.h"
#include "reference/object/walk.h"
#include "reference/pickle/opcodes.h"
#include "reference/save.h"
#include "reference/torch/dtype.h"
#include "reference/torch/release.h"

namespace ptspec::random {
namespace {

constexpr std::array<size_t, 5> kBatchEdges = {999, 1000, 1001, 2000, 2001};

void add_stride_classes(const Tensor& tensor, Classes& classes) {
  if (extent(tensor.size, tensor.stride) == 0) return;
  if (std::ranges::count(tensor.size, 1) != 0) classes.emplace("size:1");
  size_t previous = tensor.size.size();
  int64_t packed = 1;
  for (const size_t dim : innermost_first(tensor)) {
    if (tensor.size[dim] == 1) continue;
    if (tensor.stride[dim] == 0) {
      classes.emplace("strides:zero");
      continue;
    }
    if (dim > previous) classes.emplace("strides:permuted");
    if (tensor.stride[dim] > packed) classes.emplace("strides:stepped");
    if (tensor.stride[dim] < packed) classes.emplace("strides:overlapping");
    previous = dim;
    packed = tensor.stride[dim] * tensor.size[dim];
  }
}

void add_tensor_classes(const Tensor& tensor, Classes& classes) {
  add_stride_classes(tensor, classes);
  if (tensor.requires_grad) classes.emplace("requires-grad");
  if (tensor.quantizer) classes.emplace(tensor.quantizer->axis ? "per-channel" : "per-tensor");
}

void add_object_classes(const Graph& graph, Ref ref, Classes& classes) {
  const auto& object = graph.get<Object>(ref);
  if (graph.is_ordered_dict(ref) && object.state) classes.emplace("_metadata");
  if (object.how == Object::How::New) classes.emplace(object.kwargs ? "newobj-ex" : "newobj");
  if (object.state_setter) classes.emplace("state-setter");
}

void add_node_classes(const Graph& graph, Ref ref, Classes& classes) {
  const auto batch = [&](const char* kind, size_t count) {
    if (std::ranges::count(kBatchEdges, count) != 0) classes.insert(kind + std::to_string(count));
  };
  if (const auto* tensor = graph.get_if<Tensor>(ref)) add_tensor_classes(*tensor, classes);
  if (const auto* sparse = graph.get_if<SparseTensor>(ref)) classes.insert(sparse->layout);
  if (const auto* list = graph.get_if<List>(ref)) batch("list:", list->items.size());
  if (const auto* dict = graph.get_if<Dict>(ref)) batch("dict:", dict->entries.size());
  if (const auto* set = graph.get_if<Set>(ref)) batch("set:", set->items.size());
  if (graph.kind(ref) == Kind::Object) add_object_classes(graph, ref, classes);
}

void add_string_classes(const Graph& graph, const std::vector<Ref>& nodes, Classes& classes) {
  std::set<std::string_view> texts;
  for (const Ref ref : nodes) {
    const auto* value = graph.get_if<Str>(ref);
    if (value == nullptr) continue;
    if (!texts.insert(value->text).second) classes.emplace("strings:equal-but-distinct");
    if (value->text.size() >= 65'536) classes.emplace("strings:longer-than-a-frame");
    if (!is_torch_word(value->text) || value->text == "_metadata" || value->text == "version")
      continue;
    classes.emplace(value->identity == StrIdentity::Fresh ? "strings:equal-to-torch's"
                                                          : "strings:torch's-own");
  }
}

// Notes how far into the memo a save reaches back.
class FetchObserver final : public Observer {
 public:
  explicit FetchObserver(Classes& classes) : classes_(classes) {}
  void enter(const Step& /*step*/) override {}
  void leave() noexcept override {}
  void wrote(const Write& write) override {
    if (!write.memo || static_cast<pickle::Op>(write.bytes[0]) != pickle::Op::LONG_BINGET) return;
    classes_.emplace(*write.memo > 65'535 ? "memo:past-65535" : "memo:past-255");
  }

 private:
  Classes& classes_;
};

}  // namespace

Classes classes_of(const Checkpoint& checkpoint) {
  const Graph& graph = checkpoint.graph;
  Classes classes = features_of(checkpoint);
  const std::vector<Ref> nodes = reachable(graph, checkpoint.root);
  for (const Ref ref : nodes) add_node_classes(graph, ref, classes);
  add_string_classes(graph, nodes, classes);
  for (const Ref shared : reachable_from(graph, checkpoint.root).shared) {
    if (graph.kind(shared) == Kind::Str) classes.emplace("strings:shared");
  }
  const bool is_c = checkpoint.profile.pickle.flavour == pickle::Flavour::C;
  classes.emplace(is_c ? "pickler:c" : "pickler:python");
  if (checkpoint.profile.prefix) classes.emplace("prefix");
  if (checkpoint.profile.late_byteorder) classes.emplace("late-byteorder");
  if (nodes.size() > 255) {
    NullSink sink;
    FetchObserver observer(classes);
    save(checkpoint, sink, &observer);
  }
  return classes;
}

Classes reachable_classes(Version torch) {
  Classes classes = exact_features();
  classes.insert({"size:1",
                  "strides:zero",
                  "strides:permuted",
                  "strides:stepped",
                  "strides:overlapping",
                  "requires-grad",
                  "per-tensor",
                  "per-channel",
                  "_metadata",
                  "newobj",
                  "newobj-ex",
                  "state-setter",
                  "sparse_coo",
                  "sparse_csr",
                  "sparse_csc",
                  "sparse_bsr",
                  "sparse_bsc",
                  "strings:shared",
                  "strings:equal-but-distinct",
                  "strings:equal-to-torch's",
                  "strings:torch's-own",
                  "strings:longer-than-a-frame",
                  "memo:past-255",
                  "memo:past-65535",
                  "pickler:c",
                  "pickler:python",
                  "prefix",
                  "late-byteorder"});
  for (const char* kind : {"list:", "dict:", "set:"}) {
    for (const size_t count : kBatchEdges) classes.insert(kind + std::to_string(count));
  }
  const std::map<std::string, Feature> needs = {
      {"no-crc", Feature::CrcOption},
      {"alignment", Feature::AlignmentOption},
      {"skip-data", Feature::SkipData},
      {"prefix", Feature::PrefixFromPath},
      {"late-byteorder", Feature::ByteOrderAndId},
      {"conj", Feature::MathBits},
      {"neg", Feature::MathBits},
      {"attributes", Feature::Subclasses},
      {"subclass", Feature::Subclasses},
      {"wrapper-subclass", Feature::WrapperSubclasses},
      {"meta", Feature::Meta},
      {"nested-tensor", Feature::Nested},
      {"sparse_csr", Feature::SparseCsr},
      {"sparse_csc", Feature::SparseCompressed},
      {"sparse_bsr", Feature::SparseCompressed},
      {"sparse_bsc", Feature::SparseCompressed},
  };
  for (const auto& [name, feature] : needs) {
    if (!has(torch, feature)) classes.erase(name);
  }
  for (const DTypeInfo& facts : dtypes()) {
    if (facts.since > torch) classes.erase(std::string(facts.name));
  }
  return classes;
}

}  // namespace ptspec::random
