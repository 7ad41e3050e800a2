#include "reference/object/walk.h"

#include <algorithm>

#include "reference/support/limits.h"

namespace ptspec {
namespace {

// How a parent holds a child. Only path_to() pays for putting it into words.
struct Link {
  Ref child;
  std::string_view name;  // ".state"; empty for an item.
  std::optional<size_t> index;
  Ref key;
};

template <class Visit>
class LinkLister {
 public:
  LinkLister(const Graph& graph, Visit& visit) : graph_(graph), visit_(visit) {}

  void list(Ref ref) {
    const Effects* effects = graph_.effects(ref);
    if (effects != nullptr) popped(effects->before, ".before");
    contents(ref);
    if (effects != nullptr) popped(effects->after, ".after");
  }

 private:
  void contents(Ref ref) {
    switch (graph_.kind(ref)) {
      case Kind::Tuple:
        return items(graph_.get<Tuple>(ref).items);
      case Kind::List:
        return items(graph_.get<List>(ref).items);
      case Kind::Set:
        return items(graph_.get<Set>(ref).items);
      case Kind::FrozenSet:
        return items(graph_.get<FrozenSet>(ref).items);
      case Kind::Dict:
        return entries(graph_.get<Dict>(ref).entries);
      case Kind::Global:
        return fields(graph_.get<Global>(ref));
      case Kind::Object:
        return fields(graph_.get<Object>(ref));
      case Kind::TypedStorage:
        return field(".storage", graph_.get<TypedStorage>(ref).storage);
      case Kind::Tensor:
        return fields(graph_.get<Tensor>(ref));
      case Kind::SparseTensor:
        return items(graph_.get<SparseTensor>(ref).parts, ".parts");
      case Kind::NestedTensor:
        return fields(graph_.get<NestedTensor>(ref));
      case Kind::WrapperTensor:
        return fields(graph_.get<WrapperTensor>(ref));
      case Kind::Parameter:
        return fields(graph_.get<Parameter>(ref));
      case Kind::Subclassed:
        return fields(graph_.get<Subclassed>(ref));
      default:
        return;
    }
  }

  void popped(const std::vector<Effect>& effects, std::string_view name) {
    for (size_t i = 0; i < effects.size(); ++i) visit_(Link{effects[i].value, name, i});
  }

  void field(std::string_view name, Ref child) {
    if (child) visit_(Link{.child = child, .name = name});
  }

  void items(const std::vector<Ref>& items, std::string_view name = {}) {
    for (size_t i = 0; i < items.size(); ++i) visit_(Link{items[i], name, i});
  }

  void entries(const std::vector<Entry>& entries) {
    for (size_t i = 0; i < entries.size(); ++i) {
      visit_(Link{entries[i].key, ".keys()", i});
      visit_(Link{.child = entries[i].value, .key = entries[i].key});
    }
  }

  void fields(const Global& global) {
    field(".__module__", global.module_str);
    field(".__qualname__", global.name_str);
    field(".source_file", global.source_file);
    field(".source", global.source);
  }

  void fields(const Object& object) {
    field(".func", object.callable);
    field(".args", object.args);
    field(".kwargs", object.kwargs);
    items(object.listitems);
    entries(object.dictitems);
    field(".state_setter", object.state_setter);
    field(".state", object.state);
    field(".source_file", object.source_file);
    field(".source", object.source);
  }

  void fields(const Tensor& tensor) {
    field(".constructor", tensor.constructor);
    field(".storage", tensor.storage);
    if (tensor.quantizer) {
      field(".scale", tensor.quantizer->scale);
      field(".zero_point", tensor.quantizer->zero_point);
    }
    field(".hooks", tensor.hooks);
    field(".metadata", tensor.metadata);
  }

  void fields(const NestedTensor& nested) {
    field(".buffer", nested.buffer);
    field(".sizes", nested.sizes);
    field(".strides", nested.strides);
    field(".offsets", nested.offsets);
  }

  void fields(const WrapperTensor& wrapper) {
    field(".type", wrapper.type);
    field(".device", wrapper.device);
  }

  void fields(const Parameter& parameter) {
    field(".data", parameter.data);
    field(".hooks", parameter.hooks);
    field(".state", parameter.state);
  }

  void fields(const Subclassed& subclassed) {
    field(".type", subclassed.type);
    field(".data", subclassed.tensor);
    field(".state", subclassed.state);
  }

  const Graph& graph_;
  Visit& visit_;
};

template <class Visit>
void for_each_link(const Graph& graph, Ref ref, Visit visit) {
  LinkLister<Visit>(graph, visit).list(ref);
}

std::string link_text(const Graph& graph, Ref parent, Ref child) {
  std::string text;
  for_each_link(graph, parent, [&](const Link& link) {
    if (link.child != child || !text.empty()) return;
    text = link.key ? subscript(graph, link.key) : std::string(link.name);
    if (link.index) text += "[" + std::to_string(*link.index) + "]";
  });
  return text;
}

struct Reacher {
  const Graph& graph;
  std::vector<Ref>* found = nullptr;
  std::vector<bool> seen = std::vector<bool>(graph.size());
  size_t depth = 0;
  size_t deepest = 0;

  void reach(Ref ref) {
    graph.kind(ref);  // Throws for a Ref that is none of this graph's.
    if (seen[ref.id]) return;
    seen[ref.id] = true;
    if (found != nullptr) found->push_back(ref);
    const NestingGuard guard(depth);
    deepest = std::max(deepest, depth);
    for_each_link(graph, ref, [this](const Link& link) { reach(link.child); });
  }
};

}  // namespace

std::vector<Ref> children(const Graph& graph, Ref ref) {
  std::vector<Ref> found;
  for_each_link(graph, ref, [&](const Link& link) { found.push_back(link.child); });
  return found;
}

std::vector<Ref> reachable(const Graph& graph, Ref root) {
  std::vector<Ref> found;
  Reacher{graph, &found}.reach(root);
  return found;
}

size_t nesting_of(const Graph& graph, Ref root) {
  Reacher reacher{graph};
  reacher.reach(root);
  return reacher.deepest;
}

std::string path_to(const Graph& graph, Ref root, Ref target) {
  if (root.id >= graph.size() || target.id >= graph.size()) return "";
  std::vector<Ref> parent(graph.size());
  parent[root.id] = root;
  std::vector<Ref> queue = {root};
  for (size_t i = 0; i < queue.size() && !parent[target.id]; ++i) {
    for (const Ref child : children(graph, queue[i])) {
      if (child.id >= graph.size() || parent[child.id]) continue;
      parent[child.id] = queue[i];
      queue.push_back(child);
    }
  }
  if (!parent[target.id]) return "";

  std::vector<Ref> chain;
  for (Ref at = target; at != root; at = parent[at.id]) chain.push_back(at);
  std::reverse(chain.begin(), chain.end());
  constexpr size_t kLongest = 400;
  std::string path;
  for (const Ref at : chain) {
    if (path.size() > kLongest) return path + "...";
    path += link_text(graph, parent[at.id], at);
  }
  return path;
}

}  // namespace ptspec
