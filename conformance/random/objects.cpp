// Values that are neither containers nor tensors: instances, globals, and torch's small types.

#include "conformance/random/draft.h"
#include "conformance/random/fixtures.h"
#include "reference/torch/dtype.h"

namespace ptspec::random {
namespace {

Object instance_of(Draft& draft, std::string_view module, std::string_view name, Object::How how) {
  return {.how = how, .callable = draft.graph.global(module, name), .args = draft.graph.tuple({})};
}

Object fixture(Draft& draft, std::string_view name, Object::How how = Object::How::New) {
  return instance_of(draft, kFixtures, name, how);
}

// The classes of the fixtures are unknown to everyone else.
bool has_fixtures(const Draft& draft) { return draft.allows("unknown-classes"); }

Object maybe_with_state(Draft& draft, Object object) {
  if (!draft.choose.one_in(3)) object.state = any_attributes(draft);
  return object;
}

Ref plain_instance(Draft& draft) {
  return enclose<Object>(draft, true, [&] {
    return maybe_with_state(draft,
                            draft.choose.one_in(3) || !has_fixtures(draft)
                                ? instance_of(draft, "argparse", "Namespace", Object::How::New)
                                : fixture(draft, draft.choose.pick({"Plain", "Plain.Inner"})));
  });
}

Ref instance_with_args(Draft& draft) {
  return enclose<Object>(draft, false, [&] {
    const std::string_view name =
        draft.choose.pick({"Called", "WithSetter", "NewArgs", "NewKwargs"});
    Object object =
        fixture(draft, name, name.starts_with("New") ? Object::How::New : Object::How::Call);
    object.args = draft.graph.tuple(some_values(draft));
    if (name == "NewKwargs") {
      object.kwargs = draft.graph.dict({{draft.graph.intern("scale"), any_scalar(draft)}});
    }
    object = maybe_with_state(draft, std::move(object));
    if (name == "WithSetter") object.state_setter = draft.graph.global(kFixtures, "set_attributes");
    return object;
  });
}

Ref instance_with_items(Draft& draft) {
  return enclose<Object>(draft, true, [&] {
    const bool deque = draft.choose.one_in(2) || !has_fixtures(draft);
    Object object = deque ? instance_of(draft, "collections", "deque", Object::How::Call)
                          : fixture(draft, "ListSubclass");
    object.listitems = some_values(draft);
    return deque ? object : maybe_with_state(draft, object);
  });
}

Ref builtin_call(Draft& draft) {
  Graph& graph = draft.graph;
  const Ref number = graph.integer(draft.choose.between(1, 300));
  switch (draft.choose.below(3)) {
    case 0:
      return graph.call(graph.global("builtins", "complex"),
                        {graph.floating(1.5), graph.floating(-2)});
    case 1:  // At protocol 2 its name is xrange.
      return graph.call(graph.global("builtins", "range"),
                        {graph.integer(0), number, graph.integer(2)});
    default:
      return graph.call(graph.global("builtins", "slice"), {Graph::none(), number, Graph::none()});
  }
}

Ref named_object(Draft& draft) {
  // torch.load gives a stand-in for a storage class.
  if (draft.plan.internals && draft.choose.one_in(8))
    return draft.graph.global("torch", "FloatStorage");
  using Name = std::pair<const char*, const char*>;
  const auto [module, name] = draft.choose.pick<Name>({{"builtins", "int"},
                                                       {"builtins", "str"},
                                                       {"builtins", "set"},
                                                       {"builtins", "len"},
                                                       {"builtins", "ValueError"},
                                                       {"collections", "OrderedDict"},
                                                       {"collections", "deque"},

                                                       {"torch", "Tensor"},
                                                       {"torch._utils", "_rebuild_tensor_v2"},
                                                       {kFixtures, "Plain.Inner"}});
  return draft.graph.global(module, name);
}

Ref counter(Draft& draft) {
  Graph& graph = draft.graph;
  std::vector<Entry> counts;
  for (const Ref key : distinct_keys(draft, 2)) counts.push_back({key, graph.integer(3)});
  return graph.call(graph.global("collections", "Counter"), {graph.dict(std::move(counts))});
}

Ref mapping_subclass(Draft& draft) {
  return enclose<Object>(draft, true, [&] {
    const bool own = draft.choose.one_in(2) && has_fixtures(draft);
    Object object = own ? fixture(draft, "DictSubclass")
                        : instance_of(draft, "collections", "defaultdict", Object::How::Call);
    if (!own) object.args = draft.graph.tuple({draft.graph.global("builtins", "list")});
    object.dictitems = some_entries(draft);
    return own ? maybe_with_state(draft, object) : object;
  });
}

}  // namespace

Ref any_object(Draft& draft) {
  return one_of(draft, {{3, true, plain_instance},
                        {4, has_fixtures(draft), instance_with_args},
                        {2, true, instance_with_items},
                        {1, true, builtin_call},
                        {2, true, named_object}});
}

Ref any_other_mapping(Draft& draft) {
  return one_of(draft, {{2, true, mapping_subclass}, {1, true, counter}});
}

Ref any_torch_value(Draft& draft) {
  Graph& graph = draft.graph;
  Choices& choose = draft.choose;
  switch (choose.below(6)) {
    case 0:
      return dtype_global(graph, choose.pick(allowed_dtypes(draft)));
    case 1:
      return graph.add(Size{any_size(draft)});
    case 2:
      return graph.add(Device{choose.pick({"cpu", "cuda"})});
    case 3:
      return graph.add(Device{"cuda", choose.between(0, 7)});
    case 4:
      return graph.layout(choose.pick({"strided", "sparse_coo"}));
    default:
      return graph.global("torch", choose.pick({"per_tensor_affine", "per_channel_affine"}));
  }
}

Ref any_bare_storage(Draft& draft) {
  Choices& choose = draft.choose;
  if (draft.storages.empty() || choose.one_in(2)) {
    const DType dtype = choose.pick({DType::Float32, DType::UInt8, DType::Int64, DType::Bool});
    any_storage(draft, dtype, choose.between(0, 5));
  }
  const Draft::TypedUse use =
      choose.one_in(2) ? choose.pick(draft.storages) : draft.storages.back();
  const bool untyped =
      info(use.dtype).route == Route::V3 ||
      (use.dtype == DType::UInt8 && draft.has(Feature::UntypedStorage) && choose.one_in(2));
  return untyped ? use.storage : draft.graph.add(TypedStorage{use.storage, use.dtype});
}

Ref any_made_object(Draft& draft) {
  std::vector<std::string> kinds;
  if (draft.allows("numpy")) kinds.insert(kinds.end(), 2, "numpy");
  if (draft.allows("modules")) kinds.emplace_back("module");
  if (draft.allows("unknown-classes")) kinds.insert(kinds.end(), 2, "library_object");
  Graph& graph = draft.graph;
  const Ref maker = graph.global(kFixtures, std::string(kMakerPrefix) + draft.choose.pick(kinds));
  return graph.call(maker, {graph.integer(draft.choose.between(0, 255))});
}

}  // namespace ptspec::random
