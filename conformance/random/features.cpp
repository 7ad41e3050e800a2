// Where a tag's meaning leaves room, the tag is given: a checkpoint is then kept from an
// implementation that might have coped, and never shown to one that said it could not.

#include "conformance/random/features.h"

#include <algorithm>
#include <set>

#include "conformance/random/fixtures.h"
#include "conformance/random/geometry.h"
#include "conformance/random/slots.h"
#include "reference/object/walk.h"
#include "reference/support/text.h"
#include "reference/torch/dtype.h"
#include "reference/torch/tensors.h"
#include "reference/torch/values.h"

namespace ptspec::random {
namespace {

bool is_wide(int64_t number) { return number < INT32_MIN || number > INT32_MAX; }

bool is_plain_value(Kind kind) {
  return kind == Kind::None || kind == Kind::Bool || kind == Kind::Int || kind == Kind::BigInt ||
         kind == Kind::Float || kind == Kind::Str;
}

class Tagger {
 public:
  explicit Tagger(const Checkpoint& checkpoint) : graph_(checkpoint.graph) {
    of_profile(checkpoint.profile);
    for (const Ref ref : reachable(graph_, checkpoint.root)) of_node(ref);
    const Census found = census(graph_, checkpoint.root);
    for (const Ref value : found.values) of_value(value, value == checkpoint.root);
    for (const Ref value : found.shared) tag("shared-objects", !is_plain_value(graph_.kind(value)));
    tag("cycles", found.has_cycle);
  }

  Features features;

 private:
  void tag(std::string_view name, bool applies = true) {
    if (applies && !features.contains(name)) features.emplace(name);
  }

  void of_profile(const Profile& profile) {
    tag(profile.container == Container::Zip ? "zip" : "legacy");
    tag("protocol-" + std::to_string(profile.pickle.protocol));
    tag("no-crc", !profile.crc);
    tag("alignment", profile.alignment != Profile{}.alignment);
    tag("skip-data", profile.skip_data);
  }

  // What counts wherever it occurs, even as a key or inside a tensor.
  void of_node(Ref ref) {
    const Kind kind = graph_.kind(ref);
    tag("big-ints",
        kind == Kind::BigInt || (kind == Kind::Int && is_wide(graph_.get<Int>(ref).value)));
    tag("big-ints", kind == Kind::Size && std::ranges::any_of(graph_.get<Size>(ref).dims, is_wide));
    tag("bytes", kind == Kind::Bytes || kind == Kind::ByteArray);
    tag("sets", kind == Kind::Set || kind == Kind::FrozenSet);
    tag("meta", kind == Kind::MetaTensor);
    tag("sparse", kind == Kind::SparseTensor);
    tag("nested-tensor", kind == Kind::NestedTensor);
    tag("wrapper-subclass", kind == Kind::WrapperTensor);
    if (kind == Kind::Str) of_text(graph_.get<Str>(ref).text);
    if (kind == Kind::Storage) tag("device", graph_.get<Storage>(ref).location != "cpu");
    if (kind == Kind::Tensor) of_tensor(graph_.get<Tensor>(ref));
  }

  void of_text(std::string_view text) {
    if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return;
    tag("non-ascii");
    tag("surrogates", !is_utf8(text));
  }

  void of_tensor(const Tensor& tensor) {
    const int64_t room = capacity(graph_, tensor.storage, tensor.dtype);
    const auto elements = static_cast<int64_t>(element_count(tensor.size));
    tag(info(tensor.dtype).name);
    tag("offset",
        tensor.offset != 0 || elements < room || extent(tensor.size, tensor.stride) < room);
    tag("strided", tensor.stride != contiguous_strides(tensor.size));
    tag("overlapping", may_overlap(tensor));
    tag("shared-storage", !storages_.insert(tensor.storage).second);
    tag("rank-zero", tensor.size.empty());
    tag("high-rank", tensor.size.size() > 4);
    tag("empty", elements == 0);
    tag("big-ints", std::ranges::any_of(tensor.size, is_wide));
    tag("big-ints", std::ranges::any_of(tensor.stride, is_wide));
    tag("conj", tensor.conj);
    tag("neg", tensor.neg);
    tag("quantized", tensor.quantizer.has_value());
  }

  // What counts only as a value in its own right.
  void of_value(Ref value, bool is_root) {
    const Kind kind = graph_.kind(value);
    tag("plain-values", is_plain_value(kind));
    tag("sequences", kind == Kind::List || kind == Kind::Tuple);
    tag("bare-storage", kind == Kind::Storage || kind == Kind::TypedStorage);
    tag("torch-values", kind == Kind::Size || kind == Kind::Device || kind == Kind::Layout);
    tag("parameter", kind == Kind::Parameter);
    if (const auto* global = graph_.get_if<Global>(value)) {
      const bool is_value = as_dtype(graph_, value) || global->name.starts_with("per_");
      tag(is_value ? "torch-values" : "objects");
    }
    if (const auto* subclassed = graph_.get_if<Subclassed>(value)) {
      tag("subclass", !graph_.is_global(subclassed->type, "torch", "Tensor"));
    }
    if (kind == Kind::Object) of_object(value);
    const bool is_tensor = static_cast<bool>(unwrap_tensor(graph_, value));
    tag("bare-tensor", is_tensor && is_root);
    for (const Ref holder : holders_of(graph_, value)) {
      tag("attributes", is_tensor);
      tag("nested-containers", !is_root);
      of_keys(holder);
    }
  }

  void of_object(Ref value) {
    const auto* callable = graph_.get_if<Global>(graph_.get<Object>(value).callable);
    const std::string_view name = callable != nullptr ? callable->name : std::string_view();
    if (graph_.is_ordered_dict(value)) return tag("ordered-dict");
    if (name == "defaultdict" || name == "Counter" || name == "DictSubclass") {
      return tag("other-mappings");
    }
    if (!name.starts_with(kMakerPrefix)) return tag("objects");
    if (name.ends_with("numpy")) return tag("numpy");
    tag(name.ends_with("module") ? "modules" : "unknown-classes");
  }

  void of_keys(Ref holder) {
    const auto* entries = entries_of(graph_, holder);
    if (entries == nullptr) return;
    for (const Entry& entry : *entries) {
      const Kind kind = graph_.kind(entry.key);
      if (kind == Kind::Str) continue;
      tag(kind == Kind::Int || kind == Kind::BigInt ? "integer-keys" : "other-keys");
    }
  }

  const Graph& graph_;
  std::set<Ref> storages_;
};

}  // namespace

Features features_of(const Checkpoint& checkpoint) { return Tagger(checkpoint).features; }

}  // namespace ptspec::random
