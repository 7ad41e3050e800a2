// A tag is about what was saved, and not about how pickle spells it: the hooks of a tensor are no
// "ordered-dict", and the fields of a date no "plain-values".

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "conformance/features/detectors.h"
#include "reference/object/walk.h"
#include "reference/support/text.h"
#include "reference/torch/contents.h"
#include "reference/torch/dtype.h"
#include "reference/torch/path_steps.h"
#include "reference/torch/tensors.h"

namespace ptspec::tags {
namespace {

bool is_in_package(const Global& global, std::string_view package) {
  return std::string_view(global.module).substr(0, global.module.find('.')) == package;
}

class ValueTagger {
 public:
  ValueTagger(Features& found, const Graph& graph)
      : found_(found), graph_(graph), visits_(graph.size(), Visit::Never) {}

  // Depth first, with a stack of its own: a file decides the depth.
  void walk(Ref root) {
    pending_.push_back({root});
    while (!pending_.empty()) {
      const auto [ref, leaving] = pending_.back();
      pending_.pop_back();
      Visit& visit = visits_[ref.id];
      if (leaving) {
        visit = Visit::Done;
      } else if (visit == Visit::Never) {
        visit = Visit::Inside;
        pending_.push_back({ref, true});
        of_value(ref);
      } else {
        add("cycles", visit == Visit::Inside);
      }
    }
  }

 private:
  enum class Visit : uint8_t { Never, Inside, Done };
  struct Pending {
    Ref ref;
    bool leaving = false;
  };

  void add(std::string_view name, bool applies = true) { tag(found_, name, applies); }
  void value(Ref ref) { pending_.push_back({ref}); }

  void values(std::span<const Ref> refs) {
    for (const Ref ref : refs) value(ref);
  }

  // Tags what a number or a text needs even as a key. False for anything else.
  bool of_scalar(Ref ref) {
    const Kind kind = graph_.kind(ref);
    add("big-ints",
        kind == Kind::BigInt || (kind == Kind::Int && is_wide(graph_.get<Int>(ref).value)));
    if (kind == Kind::Str) tag_text(found_, graph_.get<Str>(ref).text);
    return kind == Kind::None || kind == Kind::Bool || kind == Kind::Int || kind == Kind::BigInt ||
           kind == Kind::Float || kind == Kind::Str;
  }

  void of_value(Ref ref) {
    if (of_scalar(ref)) return add("plain-values");
    if (unwrap_tensor(graph_, ref)) return of_tensor(ref);
    switch (graph_.kind(ref)) {
      case Kind::Bytes:
      case Kind::ByteArray:
        return add("bytes");
      case Kind::Set:
      case Kind::FrozenSet:
        add("sets");
        [[fallthrough]];
      case Kind::List:
      case Kind::Tuple:
        return values(children(graph_, ref));
      case Kind::Dict:
        return entries(mapping_entries(graph_, ref));
      case Kind::Storage:
        add("bare-storage");
        return add("uint8");
      case Kind::TypedStorage:
        add("bare-storage");
        return add(info(graph_.get<TypedStorage>(ref).dtype).name);
      case Kind::Size:
        add("plain-values", !graph_.get<Size>(ref).dims.empty());  // It is a tuple of ints.
        add("big-ints", std::ranges::any_of(graph_.get<Size>(ref).dims, is_wide));
        [[fallthrough]];
      case Kind::Device:
      case Kind::Layout:
        return add("torch-values");
      case Kind::Global:
        return of_global(ref);
      case Kind::Object:
        return of_object(ref);
      default:
        return;
    }
  }

  void entries(const std::vector<Entry>& all) {
    for (const Entry& entry : all) {
      const Kind kind = graph_.kind(entry.key);
      if (kind == Kind::Str || kind == Kind::Int || kind == Kind::BigInt) {
        of_scalar(entry.key);
      } else {
        add("other-keys");
        value(entry.key);
      }
      value(entry.value);
    }
  }

  void of_global(Ref ref) {
    const auto& global = graph_.get<Global>(ref);
    const bool is_scheme = global.module == "torch" && global.name.starts_with("per_");
    add(is_scheme || as_dtype(graph_, ref) ? "torch-values" : "objects");
    of_class(ref);
  }

  void of_class(Ref ref) {
    const auto* global = graph_.get_if<Global>(ref);
    if (global == nullptr) return value(ref);
    add("unknown-classes", global->extension_code == 0 && !is_known_module(global->module));
  }

  // Protocol 1 makes an instance through copyreg, and names its class as an argument.
  Ref class_of(const Object& object) const {
    const std::vector<Ref>& args = graph_.get<Tuple>(object.args).items;
    const bool indirect = graph_.is_global(object.callable, "copyreg", "_reconstructor");
    return indirect && !args.empty() ? args[0] : object.callable;
  }

  // The tag of an object that is a call only because it was written in an unusual way.
  std::string_view builtin_tag(Ref type) const {
    const auto is = [&](std::string_view module, std::string_view name) {
      return graph_.is_global(type, module, name);
    };
    if (is("builtins", "set") || is("builtins", "frozenset")) return "sets";
    if (is("builtins", "bytes") || is("builtins", "bytearray") || is("_codecs", "encode"))
      return "bytes";
    if (is("torch", "Size") || is("torch", "device") || is("torch.serialization", "_get_layout"))
      return "torch-values";
    return {};
  }

  void of_object(Ref ref) {
    if (const Ref inner = untagged(graph_, ref); inner != ref) return value(inner);
    const auto& object = graph_.get<Object>(ref);
    const Ref type = class_of(object);
    const auto* global = graph_.get_if<Global>(type);
    of_class(type);
    if (global != nullptr && is_in_package(*global, "numpy")) return of_numpy(object);

    const std::vector<Entry> members = mapping_entries(graph_, ref);
    entries(members);
    values(object.listitems);
    if (graph_.is_global(type, "collections", "OrderedDict")) {
      add("ordered-dict");
      return attributes(object.state, "_metadata");  // That one is part of being a state_dict.
    }
    const bool is_mapping = !members.empty() || graph_.is_global(type, "collections", "Counter") ||
                            graph_.is_global(type, "collections", "defaultdict");
    const std::string_view builtin = builtin_tag(type);
    add(!builtin.empty()         ? builtin
        : is_mapping             ? "other-mappings"
        : is_module(graph_, ref) ? "modules"
                                 : "objects");
    // One argument alone is more likely that of a subclass of str or int than of a namedtuple.
    if (const auto items = sequence_items(graph_, ref); items.size() > 1) values(items);
    ingredients(object.args);
    ingredients(object.kwargs);
    attributes(object.state);
  }

  void of_numpy(const Object& object) {
    add("numpy");
    add("bytes");
    // An array of objects has a list in place of its bytes.
    const auto* state = graph_.get_if<Tuple>(object.state);
    if (state != nullptr && !state->items.empty() && graph_.get_if<List>(state->items.back())) {
      ingredients(state->items.back());
    }
  }

  // An object's state: a dict of attributes, a pair of those for slots, or anything at all.
  void attributes(Ref state, std::string_view except = {}) {
    const auto* dict = graph_.get_if<Dict>(state);
    if (dict == nullptr) return ingredients(state);
    for (const Entry& entry : dict->entries) {
      const auto* name = graph_.get_if<Str>(entry.key);
      if (name == nullptr || except.empty() || name->text != except) value(entry.value);
    }
  }

  // What an object is made from. Its numbers, texts and class names are only its spelling.
  void ingredients(Ref outermost) {
    std::vector<Ref> open = {outermost};
    while (!open.empty()) {
      const Ref ref = open.back();
      open.pop_back();
      if (!ref || of_scalar(ref)) continue;
      const Kind kind = graph_.kind(ref);
      if (kind == Kind::Global) {
        of_class(ref);
      } else if (kind != Kind::Tuple && kind != Kind::List && kind != Kind::Dict) {
        value(ref);
      } else if (opened_.insert(ref).second) {
        const std::vector<Ref> inner = children(graph_, ref);
        open.insert(open.end(), inner.begin(), inner.end());
      }
    }
  }

  // Down through what wraps it, to the tensor itself.
  void of_tensor(Ref ref) {
    const Ref tensor = unwrap_tensor(graph_, ref);
    if (const auto* parameter = graph_.get_if<Parameter>(ref)) {
      add("parameter");
      tensor_attributes(parameter->state);
      return of_tensor(parameter->data);
    }
    if (const auto* subclassed = graph_.get_if<Subclassed>(ref)) {
      add("subclass", !graph_.is_global(subclassed->type, "torch", "Tensor"));
      of_class(subclassed->type);
      tensor_attributes(subclassed->state);
    } else if (const auto* call = graph_.get_if<Object>(ref)) {
      const std::string& name = graph_.get<Global>(call->callable).name;
      add("parameter", name == "Parameter" || name.starts_with("_rebuild_parameter"));
      add("old-rebuild", name == "Parameter" || name == "Variable");
    }
    of_form(tensor);
  }

  void tensor_attributes(Ref state) {
    add("attributes", state && !children(graph_, state).empty());
    attributes(state);
  }

  void of_form(Ref ref) {
    if (const auto* tensor = graph_.get_if<Tensor>(ref)) return of_strided(ref, *tensor);
    if (const auto* meta = graph_.get_if<MetaTensor>(ref)) {
      add("meta");
      add(info(meta->dtype).name);
    } else if (const auto* sparse = graph_.get_if<SparseTensor>(ref)) {
      add("sparse");
      dtype_of_part(sparse->parts.back());
    } else if (const auto* nested = graph_.get_if<NestedTensor>(ref)) {
      add("nested-tensor");
      dtype_of_part(nested->buffer);
    } else if (const auto* wrapper = graph_.get_if<WrapperTensor>(ref)) {
      add("wrapper-subclass");
      add("nested-tensor", wrapper->layout == "jagged");
      add(info(wrapper->dtype).name);
    }
  }

  void dtype_of_part(Ref part) {
    const auto* tensor = graph_.get_if<Tensor>(unwrap_tensor(graph_, part));
    if (tensor != nullptr) add(info(tensor->dtype).name);
  }

  void of_strided(Ref ref, const Tensor& tensor) {
    add(info(tensor.dtype).name);
    add("conj", tensor.conj);
    add("neg", tensor.neg);
    if (is_quantized(tensor.dtype)) return add("quantized");
    tag_view(found_, graph_, tensor);
    add("shared-storage", first_user_.try_emplace(tensor.storage, ref).first->second != ref);
  }

  Features& found_;
  const Graph& graph_;
  std::vector<Visit> visits_;
  std::vector<Pending> pending_;
  std::set<Ref> opened_;
  std::map<Ref, Ref> first_user_;  // By storage.
};

}  // namespace

void tag_text(Features& found, std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return;
  tag(found, "non-ascii");
  tag(found, "surrogates", !is_utf8(text));
}

void tag_values(Features& found, const Graph& graph, Ref root) {
  ValueTagger(found, graph).walk(root);
}

}  // namespace ptspec::tags
