#include "reference/torch/rebuild.h"

#include "reference/object/walk.h"
#include "reference/pickle/lift_builtins.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/torch/arguments.h"
#include "reference/torch/dtype.h"
#include "reference/torch/lift_values.h"
#include "reference/torch/reduce.h"
#include "reference/torch/sparse.h"
#include "reference/torch/values.h"

namespace ptspec {
namespace {

// Each rebuild_* method is the inverse of a reduce() in reduce.cpp. It replaces the object `ref`,
// or leaves it alone.
class Rebuilder {
 public:
  Rebuilder(Graph& graph, const pickle::Unpickled& unpickled, ReleaseEvidence& evidence)
      : graph_(graph), unpickled_(unpickled), evidence_(evidence) {}

  void lift(Ref ref) {
    const auto* call = graph_.get_if<Object>(ref);
    if (call == nullptr) return;
    // A call that gave what is called here has by now been lifted, if it is one that we know.
    if (const Kind kind = graph_.kind(call->callable);
        kind != Kind::Global && kind != Kind::Object) {
      throw Error::invalid("pickle.reduce", summary(graph_, call->callable) + " cannot be called");
    }
    const auto* function = graph_.get_if<Global>(call->callable);
    if (function == nullptr || !function->module.starts_with("torch")) return;
    if (const Function* known = find_function(*function)) {
      require_plain_call(*call, *known);
      Arguments args(graph_, call->args, known->name, known->rule);
      (this->*known->method)(ref, args);
      count_dims(args);
    } else {
      lift_torch_value(graph_, ref, unpickled_);
    }
  }

 private:
  struct Function {
    std::string_view module;
    std::string_view name;
    const char* rule;
    void (Rebuilder::*method)(Ref, Arguments&);
  };

  static const Function* find_function(const Global& global) {
    using R = Rebuilder;
    constexpr std::string_view kUtils = "torch._utils";
    // clang-format off
    static constexpr Function kFunctions[] = {
        {kUtils, "_rebuild_tensor_v2",              "tensor.arguments", &R::rebuild_tensor_v2},
        {kUtils, "_rebuild_tensor_v3",              "tensor.arguments", &R::rebuild_tensor_v3},
        {kUtils, "_rebuild_tensor",                 "tensor.arguments", &R::rebuild_tensor},
        {kUtils, "_rebuild_qtensor",                "tensor.quantized", &R::rebuild_qtensor},
        {kUtils, "_rebuild_parameter",              "tensor.parameter", &R::rebuild_parameter},
        {kUtils, "_rebuild_parameter_with_state",   "tensor.parameter", &R::rebuild_parameter_with_state},
        {kUtils, "_rebuild_meta_tensor_no_storage", "tensor.meta",      &R::rebuild_meta},
        {kUtils, "_rebuild_sparse_tensor",          "tensor.sparse",    &R::rebuild_sparse},
        {kUtils, "_rebuild_sparse_csr_tensor",      "tensor.sparse",    &R::rebuild_sparse_csr},
        {kUtils, "_rebuild_nested_tensor",          "tensor.nested",    &R::rebuild_nested},
        {kUtils, "_rebuild_wrapper_subclass",       "tensor.subclass",  &R::rebuild_wrapper},
        {"torch._tensor", "_rebuild_from_type_v2",  "tensor.subclass",  &R::rebuild_from_type},
        {"torch._tensor", "_rebuild_from_type",     "tensor.subclass",  &R::rebuild_from_type},
        {"torch.tensor",  "_rebuild_from_type",     "tensor.subclass",  &R::rebuild_from_type},
    };
    // clang-format on
    for (const Function& function : kFunctions) {
      if (function.name == global.name && function.module == global.module) return &function;
    }
    return nullptr;
  }

  // Items or state would change the tensor after it is made, in ways that a node cannot follow.
  static void require_plain_call(const Object& call, const Function& function) {
    const std::string name(function.name);
    if (call.how != Object::How::Call) {
      throw Error::invalid("pickle.reduce", name + " is a function, and is used as a class");
    }
    if (call.state)
      throw Error::invalid("pickle.build", "BUILD is applied to the result of " + name);
    if (!call.listitems.empty() || !call.dictitems.empty()) {
      throw Error::invalid("pickle.containers", "items are added to the result of " + name);
    }
  }

  void rebuild_tensor(Ref ref, Arguments& args) {
    evidence_.without(Feature::RebuildV2);
    Tensor tensor = geometry(args);
    // Before there were scalars, no dimensions meant no elements, which a node cannot say.
    if (tensor.size.empty() && graph_.get<Storage>(tensor.storage).data->size() == 0) return;
    finish(ref, std::move(tensor), args);
  }

  void rebuild_tensor_v2(Ref ref, Arguments& args) {
    Tensor tensor = geometry(args);
    autograd(tensor, args);
    metadata(tensor, args);
    finish(ref, std::move(tensor), args);
  }

  void rebuild_tensor_v3(Ref ref, Arguments& args) {
    Tensor tensor = geometry(args);
    autograd(tensor, args);
    tensor.dtype = args.dtype();
    if (info(tensor.dtype).route == Route::Refused)
      args.refuse("a dtype that torch saves", "tensor.dtype");
    evidence_.at_least(info(tensor.dtype).since);
    metadata(tensor, args);
    finish(ref, std::move(tensor), args);
  }

  void rebuild_qtensor(Ref ref, Arguments& args) {
    Tensor tensor = geometry(args);
    Arguments params(graph_, args.tuple("a quantiser"), "the quantiser", "tensor.quantized");
    const Ref scheme = params.any("a scheme");
    const bool per_channel = graph_.is_global(scheme, "torch", "per_channel_affine") ||
                             graph_.is_global(scheme, "torch", "per_channel_affine_float_qparams");
    if (!per_channel && !graph_.is_global(scheme, "torch", "per_tensor_affine"))
      params.refuse("an affine scheme");
    tensor.quantizer = {params.any("a scale"), params.any("a zero point")};
    if (per_channel) tensor.quantizer->axis = params.integer("an axis");
    params.finish();
    autograd(tensor, args);
    finish(ref, std::move(tensor), args);
  }

  Tensor geometry(Arguments& args) const {
    Tensor tensor{.storage = args.any("a storage"), .dtype = DType::UInt8};
    if (const auto* typed = graph_.get_if<TypedStorage>(tensor.storage)) {
      tensor = {.storage = typed->storage, .dtype = typed->dtype, .view = typed->view};
    } else if (graph_.kind(tensor.storage) != Kind::Storage) {
      args.refuse("a storage");
    }
    tensor.offset = args.integer("the storage offset");
    tensor.size = args.dims("the size");
    tensor.stride = args.dims("the stride");
    return tensor;
  }

  void autograd(Tensor& tensor, Arguments& args) {
    evidence_.with(Feature::RebuildV2);
    tensor.requires_grad = args.boolean("requires_grad");
    tensor.hooks = backward_hooks(args);
  }

  Ref backward_hooks(Arguments& args) {
    const Ref hooks = args.any("the backward hooks");
    const bool dropped = graph_.is_ordered_dict(hooks) && !unpickled_.is_shared(hooks) &&
                         pickle::is_bare_call(graph_.get<Object>(hooks));
    if (!dropped) evidence_.without(Feature::DroppedHooks);
    return hooks == Graph::none() ? Ref{} : hooks;
  }

  // torch looks only at which keys are there, and not at their values.
  void metadata(Tensor& tensor, Arguments& args) {
    const Ref ref = args.remaining() > 0 ? args.any("metadata") : Graph::none();
    if (ref == Graph::none()) return;
    const auto* dict = graph_.get_if<Dict>(ref);
    if (dict == nullptr || dict->entries.size() > limits::kRank) args.refuse("a dict of math bits");
    for (const Entry& entry : dict->entries) {
      const auto* key = graph_.get_if<Str>(entry.key);
      if (key == nullptr) args.refuse("a dict with string keys", "tensor.math-bits");
      tensor.conj |= key->text == "conj";
      tensor.neg |= key->text == "neg";
    }
    if (tensor.conj || tensor.neg) evidence_.with(Feature::MathBits);
  }

  void finish(Ref ref, Tensor tensor, const Arguments& args) {
    args.finish();
    check_tensor(graph_, tensor);
    graph_.replace(ref, std::move(tensor));
  }

  void rebuild_parameter(Ref ref, Arguments& args) { parameter(ref, args, false); }
  void rebuild_parameter_with_state(Ref ref, Arguments& args) { parameter(ref, args, true); }

  void parameter(Ref ref, Arguments& args, bool with_state) {
    evidence_.with(with_state ? Feature::Attributes : Feature::RebuildV2);
    Parameter parameter{args.tensor("a tensor"), args.boolean("requires_grad")};
    parameter.hooks = backward_hooks(args);
    if (with_state) parameter.state = args.any("a state");
    args.finish();
    check_parameter(graph_, parameter);
    if (is_alias(parameter.data)) graph_.replace(ref, parameter);
  }

  void rebuild_meta(Ref ref, Arguments& args) {
    evidence_.with(Feature::Meta);
    MetaTensor meta{args.dtype(), args.natural_dims("the size"), args.natural_dims("the stride"),
                    args.boolean("requires_grad")};
    if (meta.size.size() != meta.stride.size()) {
      throw Error::invalid("tensor.meta", "the size and the stride differ in length");
    }
    args.finish();
    graph_.replace(ref, std::move(meta));
  }

  void rebuild_sparse(Ref ref, Arguments& args) { sparse(ref, args, Feature::SparseCompressed); }

  void rebuild_sparse_csr(Ref ref, Arguments& args) {
    evidence_.without(Feature::SparseCompressed);
    sparse(ref, args, Feature::SparseCsr);
  }

  void sparse(Ref ref, Arguments& args, Feature unless_coo) {
    SparseTensor sparse{args.layout()};
    const auto count = sparse_part_count(sparse.layout);
    if (!count) args.refuse("a sparse layout");
    Arguments data(graph_, args.tuple("a tuple of parts"), "the sparse tensor", "tensor.sparse");
    args.finish();
    while (sparse.parts.size() < *count) sparse.parts.push_back(data.tensor("a tensor"));
    sparse.size = data.natural_dims("the size");
    if (sparse.layout == "sparse_coo") {
      evidence_.note(Feature::CoalescedFlag, data.remaining() > 0);
      sparse.coalesced = data.remaining() > 0 && data.any("a flag") == Graph::boolean(true);
    } else {
      evidence_.with(unless_coo);
    }
    data.finish();
    count_dims(data);
    const auto alias = [this](Ref part) { return is_part(part); };
    if (std::ranges::all_of(sparse.parts, alias)) graph_.replace(ref, std::move(sparse));
  }

  void rebuild_nested(Ref ref, Arguments& args) {
    evidence_.with(Feature::Nested);
    const NestedTensor nested{args.tensor("a buffer"), args.tensor("a tensor of sizes"),
                              args.tensor("a tensor of strides"),
                              args.tensor("a tensor of offsets")};
    args.finish();
    // The other three are the tensor's own, and not aliases, so they may be shared.
    const auto is_table = [this](Ref table) {
      return graph_.kind(table) == Kind::Tensor || graph_.kind(table) == Kind::Subclassed;
    };
    if (is_part(nested.buffer) && is_table(nested.sizes) && is_table(nested.strides) &&
        is_table(nested.offsets)) {
      graph_.replace(ref, nested);
    }
  }

  void rebuild_wrapper(Ref ref, Arguments& args) {
    evidence_.with(Feature::WrapperSubclasses);
    WrapperTensor wrapper{args.type(),
                          args.dtype(),
                          args.natural_dims("the size"),
                          args.natural_dims("the stride"),
                          args.integer("an offset"),
                          args.layout(),
                          args.any("a device"),
                          args.boolean("requires_grad")};
    args.finish();
    const bool own_device =
        graph_.kind(wrapper.device) == Kind::Device && !unpickled_.is_shared(wrapper.device);
    if (own_device && looks_like_wrapper(wrapper)) graph_.replace(ref, std::move(wrapper));
  }

  void rebuild_from_type(Ref ref, Arguments& args) {
    const Ref func = args.any("a function");
    const Ref type = args.type();
    const Ref inner_args = args.tuple("a tuple of arguments");
    const Ref state = args.any("a state");
    args.finish();

    const auto& self = graph_.get<Global>(graph_.get<Object>(ref).callable);
    evidence_.with(graph_.is_global(type, "torch", "Tensor") ? Feature::Attributes
                                                             : Feature::Subclasses);
    evidence_.note(Feature::FromTypeV2, self.name.ends_with("_v2"));
    evidence_.note(Feature::TensorModuleRenamed, self.module == "torch._tensor");

    // The inner call is not made by the pickle, but by _rebuild_from_type itself.
    const auto* inner_function = graph_.get_if<Global>(func);
    if (inner_function == nullptr || inner_function->module != "torch._utils") return;
    const Ref inner = graph_.add(Object{.callable = func, .args = inner_args});
    lift(inner);
    // Without attributes, torch.Tensor adds nothing.
    if (graph_.is_global(type, "torch", "Tensor") && !has_attributes(graph_, state)) {
      if (const auto* tensor = graph_.get_if<Tensor>(inner)) graph_.replace(ref, *tensor);
      return;
    }
    if (is_alias(inner) || graph_.kind(inner) == Kind::WrapperTensor) {
      graph_.replace(ref, Subclassed{inner, type, state});
    }
  }

  // Five bytes can make another tensor from the same long size and stride.
  void count_dims(const Arguments& args) {
    dims_ += args.dims_copied();
    if (dims_ > limits::kObjects) refuse_objects();
  }

  // True for a plain tensor that nothing else refers to, as an accessor such as .data gives.
  bool is_alias(Ref ref) const {
    const Kind kind = graph_.kind(ref);
    return !unpickled_.is_shared(ref) && (kind == Kind::Tensor || kind == Kind::MetaTensor ||
                                          kind == Kind::SparseTensor || kind == Kind::NestedTensor);
  }

  // The parts of an instance of a subclass are of that class too.
  bool is_part(Ref ref) const {
    return is_alias(ref) || (graph_.kind(ref) == Kind::Subclassed && !unpickled_.is_shared(ref));
  }

  Graph& graph_;
  const pickle::Unpickled& unpickled_;
  ReleaseEvidence& evidence_;
  uint64_t dims_ = 0;
};

// Forgets what the profile writes anyway, so that the graph can also be saved under another.
void drop_defaults(Graph& graph, Ref ref, const Profile& profile,
                   const pickle::Unpickled& unpickled) {
  if (const auto* subclassed = graph.get_if<Subclassed>(ref)) {
    const auto* dict = graph.get_if<Dict>(subclassed->state);
    const bool empty_dict =
        dict != nullptr && dict->entries.empty() && !unpickled.is_shared(subclassed->state);
    if (empty_state_is_none(profile) ? subclassed->state == Graph::none() : empty_dict) {
      graph.edit<Subclassed>(ref).state = {};
    }
    ref = subclassed->tensor;
  }
  if (!has(profile.torch, Feature::DroppedHooks)) return;
  if (graph.kind(ref) == Kind::Tensor) graph.edit<Tensor>(ref).hooks = {};
  if (graph.kind(ref) == Kind::Parameter) graph.edit<Parameter>(ref).hooks = {};
}

}  // namespace

void rebuild(Checkpoint& checkpoint, const pickle::Unpickled& unpickled, ReleaseEvidence evidence) {
  Graph& graph = checkpoint.graph;
  checkpoint.root = unpickled.root;
  Rebuilder rebuilder(graph, unpickled, evidence);
  for (const pickle::Call& call : unpickled.calls) {
    try {
      rebuilder.lift(call.object);
    } catch (Error& error) {
      error.set_place({call.offset, path_to(graph, checkpoint.root, call.object)});
      throw;
    }
  }

  Profile& profile = checkpoint.profile;
  profile.torch = evidence.release();
  profile.pickle.protocol = unpickled.protocol;
  profile.pickle.python = default_python(profile.torch);
  adjust(profile.pickle, unpickled);
  for (const pickle::Call& call : unpickled.calls)
    drop_defaults(graph, call.object, profile, unpickled);
  reachable(graph, checkpoint.root);  // Refuses deep nesting here, once, for every later walk.
}

}  // namespace ptspec
