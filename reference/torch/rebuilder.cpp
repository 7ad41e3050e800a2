#include "reference/torch/rebuilder.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "reference/object/walk.h"
#include "reference/pickle/lift_builtins.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/torch/contents.h"
#include "reference/torch/dtype.h"
#include "reference/torch/numpy.h"
#include "reference/torch/reduce.h"
#include "reference/torch/sparse.h"
#include "reference/torch/tensors.h"
#include "reference/torch/values.h"

namespace ptspec {
namespace {

// Items or state would change the tensor after it is made, in ways that a node cannot follow.
void require_plain_call(const Object& call, std::string_view name) {
  if (call.how != Object::How::Call) {
    throw Error::invalid("pickle.reduce",
                         fmt::format("{} is a function, and is used as a class", name));
  }
  if (call.state) {
    throw Error::invalid("pickle.build", fmt::format("BUILD is applied to the result of {}", name));
  }
  if (!call.listitems.empty() || !call.dictitems.empty()) {
    throw Error::invalid("pickle.containers",
                         fmt::format("items are added to the result of {}", name));
  }
}

// A __getstate__ may build its dict at each call, which shows in a cycle. A node cannot say so.
bool has_fresh_state(const Graph& graph, Ref call) {
  return graph.get<Object>(call).fresh_args != 0;
}

Ref backward_hooks(Arguments& args) {
  const Ref hooks = args.state("the backward hooks");
  return hooks == Graph::none() ? Ref{} : hooks;
}

bool is_same_view(const Tensor* a, const Tensor* b) {
  return a != nullptr && b != nullptr && !a->view && !b->view &&
         std::tie(a->storage, a->dtype, a->offset, a->size, a->stride, a->conj, a->neg) ==
             std::tie(b->storage, b->dtype, b->offset, b->size, b->stride, b->conj, b->neg);
}

// numpy has no bfloat16, so torch saves such a tensor as float32, of which it is the upper half.
std::optional<std::string> narrowed_to_bfloat16(std::string_view float32s) {
  std::string halves;
  for (size_t at = 0; at < float32s.size(); at += 4) {
    if (float32s[at] != 0 || float32s[at + 1] != 0) return std::nullopt;
    halves += float32s.substr(at + 2, 2);
  }
  return halves;
}

}  // namespace

void Rebuilder::run(const pickle::History::Call& call, const RebuildFunction& function) {
  now_ = call.offset;
  run(call.object, function);
}

void Rebuilder::run(Ref ref, const RebuildFunction& function) {
  const auto& call = graph_.get<Object>(ref);
  require_plain_call(call, function.name);
  Arguments args = arguments(call.args, function.name, function.rule);
  switch (function.which) {
      // clang-format off
    case Rebuild::Tensor:                    rebuild_tensor_v1(ref, args); break;
    case Rebuild::TensorV2:                  rebuild_tensor_v2(ref, args); break;
    case Rebuild::TensorV3:                  rebuild_tensor_v3(ref, args); break;
    case Rebuild::SparseTensor:
    case Rebuild::SparseCsrTensor:           rebuild_sparse_tensor(ref, args); break;
    case Rebuild::NestedTensor:              rebuild_nested_tensor(ref, args); break;
    case Rebuild::DeviceTensorFromCpuTensor: rebuild_device_tensor_from_cpu_tensor(args); break;
    case Rebuild::DeviceTensorFromNumpy:     rebuild_device_tensor_from_numpy(ref, args); break;
    case Rebuild::MetaTensor:                rebuild_meta_tensor_no_storage(ref, args); break;
    case Rebuild::WrapperSubclass:           rebuild_wrapper_subclass(ref, args); break;
    case Rebuild::QTensor:                   rebuild_qtensor(ref, args); break;
    case Rebuild::Parameter:                 rebuild_parameter(ref, args, /*with_state=*/false); break;
    case Rebuild::ParameterWithState:        rebuild_parameter(ref, args, /*with_state=*/true); break;
    case Rebuild::FromType:                  rebuild_from_type(ref, args, /*v2=*/false); break;
    case Rebuild::FromTypeV2:                rebuild_from_type(ref, args, /*v2=*/true); break;
      // clang-format on
  }
  budget_.spend(args.dims_copied());  // Five bytes can make another tensor from the same long size.
}

// A view of a storage: the first four arguments of every function that takes one.
Tensor Rebuilder::rebuild_tensor(Arguments& args) const {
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

// torch looks only at which keys are there. It passes the others on to the tensor's backend.
void Rebuilder::set_tensor_metadata(Tensor& tensor, Arguments& args) const {
  const Ref metadata = args.remaining() > 0 ? args.any("metadata") : Graph::none();
  if (metadata == Graph::none()) return;
  const auto* dict = graph_.get_if<Dict>(metadata);
  if (dict == nullptr || dict->entries.size() > limits::kRank) args.refuse("a dict of math bits");
  for (const Entry& entry : dict->entries) {
    const auto* key = graph_.get_if<Str>(entry.key);
    if (key == nullptr) args.refuse("a dict with string keys", "tensor.math-bits");
    tensor.conj |= key->text == "conj";
    tensor.neg |= key->text == "neg";
    if (key->text != "conj" && key->text != "neg") tensor.metadata = metadata;
  }
}

void Rebuilder::rebuild_tensor_v1(Ref ref, Arguments& args) {
  Tensor tensor = rebuild_tensor(args);
  // Before there were scalars, no dimensions meant no elements, which a node cannot say.
  if (tensor.size.empty() && graph_.get<Storage>(tensor.storage).data->size() == 0) return;
  finish(ref, std::move(tensor), args);
}

void Rebuilder::rebuild_tensor_v2(Ref ref, Arguments& args) {
  Tensor tensor = rebuild_tensor(args);
  tensor.requires_grad = args.boolean("requires_grad");
  tensor.hooks = backward_hooks(args);
  set_tensor_metadata(tensor, args);
  finish(ref, std::move(tensor), args);
}

void Rebuilder::rebuild_tensor_v3(Ref ref, Arguments& args) {
  Tensor tensor = rebuild_tensor(args);
  tensor.requires_grad = args.boolean("requires_grad");
  tensor.hooks = backward_hooks(args);
  tensor.dtype = args.dtype();
  const Route route = info(tensor.dtype).route;
  if (route == Route::Refused || route == Route::Quantized) {
    args.refuse("a dtype that torch saves so", "tensor.dtype");
  }
  set_tensor_metadata(tensor, args);
  finish(ref, std::move(tensor), args);
}

void Rebuilder::rebuild_sparse_tensor(Ref ref, Arguments& args) {
  SparseTensor sparse{args.layout()};
  const auto count = sparse_part_count(sparse.layout);
  if (!count) args.refuse("a sparse layout");
  Arguments data = arguments(args.tuple("a tuple of parts"), "the sparse tensor", "tensor.sparse");
  args.finish();
  while (sparse.parts.size() < *count) sparse.parts.push_back(data.tensor("a tensor"));
  sparse.size = data.natural_dims("the size");
  if (sparse.layout == "sparse_coo" && data.remaining() > 0) {
    sparse.coalesced = data.flag_or_none("whether it is coalesced");
  }
  data.finish();
  budget_.spend(data.dims_copied());
  const auto own = [this](Ref part) { return is_part(part); };
  if (std::ranges::all_of(sparse.parts, own)) graph_.replace(ref, std::move(sparse));
}

void Rebuilder::rebuild_nested_tensor(Ref ref, Arguments& args) {
  const NestedTensor nested{args.tensor("a buffer"), args.tensor("a tensor of sizes"),
                            args.tensor("a tensor of strides"), args.tensor("a tensor of offsets")};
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

// The call stays, and has the values of its first argument. torch never converts those.
void Rebuilder::rebuild_device_tensor_from_cpu_tensor(Arguments& args) const {
  const auto* data = graph_.get_if<Tensor>(unwrap_tensor(graph_, args.tensor("a tensor")));
  const DType dtype = args.dtype();
  if (data != nullptr && dtype != data->dtype) args.refuse("the dtype of the first");
  args.any("a device");
  args.boolean("requires_grad");
  args.finish();
}

void Rebuilder::rebuild_device_tensor_from_numpy(Ref ref, Arguments& args) {
  const Ref data = args.any("a numpy array");
  const auto array = as_numpy_array(graph_, data);
  const auto stored = array && !array->big_endian ? dtype_named(array->dtype) : std::nullopt;
  if (!stored) args.refuse("a numpy array of a dtype that torch has");
  const DType dtype = args.dtype();
  Ref& tensor = from_numpy_[{data, dtype}];
  if (!tensor) {
    Graph view = Graph::on_top_of(graph_);
    std::optional values = read_values(view, view.get<Tensor>(add_as_tensor(view, *array)));
    budget_.spend(values->size() / 256);  // Many arrays can share their bytes.
    const bool widened = stored == DType::Float32 && dtype == DType::BFloat16;
    if (widened) values = narrowed_to_bfloat16(*values);
    if (!values || (!widened && dtype != stored)) args.refuse("the dtype of the array");
    tensor = make_tensor(graph_, dtype, array->size, std::move(*values));
  }
  args.any("a device");
  args.boolean("requires_grad");
  args.finish();
  graph_.edit<Object>(ref).as_tensor = tensor;
}

void Rebuilder::rebuild_meta_tensor_no_storage(Ref ref, Arguments& args) {
  MetaTensor meta{args.dtype(), args.natural_dims("the size"), args.natural_dims("the stride"),
                  args.boolean("requires_grad")};
  if (meta.size.size() != meta.stride.size()) {
    throw Error::invalid("tensor.meta", "the size and the stride differ in length");
  }
  args.finish();
  graph_.replace(ref, std::move(meta));
}

void Rebuilder::rebuild_wrapper_subclass(Ref ref, Arguments& args) {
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
      graph_.kind(wrapper.device) == Kind::Device && !history_.is_shared(wrapper.device);
  if (own_device && looks_like_wrapper(wrapper)) graph_.replace(ref, std::move(wrapper));
}

void Rebuilder::rebuild_qtensor(Ref ref, Arguments& args) {
  Tensor tensor = rebuild_tensor(args);
  Arguments params = arguments(args.tuple("a quantiser"), "the quantiser", "tensor.quantized");
  const Ref scheme = params.any("a scheme");
  const bool of_floats = graph_.is_global(scheme, "torch", "per_channel_affine_float_qparams");
  const bool per_channel = of_floats || graph_.is_global(scheme, "torch", "per_channel_affine");
  if (!per_channel && !graph_.is_global(scheme, "torch", "per_tensor_affine")) {
    params.refuse("an affine scheme");
  }
  tensor.quantizer = {params.any("a scale"), params.any("a zero point")};
  // The scheme is not kept. It decides the dtype only of lists, and torch never wrote those with
  // it.
  if (of_floats && graph_.kind(tensor.quantizer->zero_point) == Kind::List)
    params.refuse("a tensor");
  if (per_channel) tensor.quantizer->axis = params.integer("an axis");
  params.finish();
  tensor.requires_grad = args.boolean("requires_grad");
  tensor.hooks = backward_hooks(args);
  finish(ref, std::move(tensor), args);
}

void Rebuilder::rebuild_parameter(Ref ref, Arguments& args, bool with_state) {
  Parameter parameter{args.tensor("a tensor"), args.boolean("requires_grad")};
  parameter.hooks = backward_hooks(args);
  if (with_state) parameter.state = args.state("a state");
  args.finish();
  check_parameter(graph_, parameter);
  set_obj_state(parameter.data, parameter.state);
  if (is_alias(parameter.data) && !has_fresh_state(graph_, ref)) graph_.replace(ref, parameter);
}

// Any other call of the class stays a call, since no profile would write it back.
void Rebuilder::lift_parameter_of_0_4(Ref ref) {
  const auto& call = graph_.get<Object>(ref);
  const std::vector<Ref>& args = graph_.get<Tuple>(call.args).items;
  if (!graph_.is_global(call.callable, "torch.nn.parameter", "Parameter") ||
      !pickle::is_bare_call(call) || args.size() != 2 || !is_alias(args[0])) {
    return;
  }
  const auto* tensor = graph_.get_if<Tensor>(args[0]);
  const auto* flag = graph_.get_if<Bool>(args[1]);
  if (tensor == nullptr || flag == nullptr || tensor->hooks || tensor->requires_grad != flag->value)
    return;
  const Parameter parameter{args[0], flag->value};
  graph_.edit<Tensor>(parameter.data).requires_grad = false;
  graph_.replace(ref, parameter);
}

// torch assigns each attribute, and for three of them that writes the tensor's elements. A class
// may put `data` into its own state, but then that is the tensor itself once more.
void Rebuilder::set_obj_state(Ref obj, Ref state) {
  const auto* tensor = graph_.get_if<Tensor>(unwrap_tensor(graph_, obj));
  if (tensor == nullptr || !state) return;
  const auto* with_slots = graph_.get_if<Tuple>(state);
  for (const Ref attributes : with_slots != nullptr ? with_slots->items : std::vector{state}) {
    budget_.spend(1 + mapping_cost(graph_, attributes) / 8);
    for (const Entry& entry : mapping_entries(graph_, attributes)) {
      const auto* key = graph_.get_if<Str>(entry.key);
      if (key == nullptr || (key->text != "data" && key->text != "real" && key->text != "imag"))
        continue;
      const auto* value = graph_.get_if<Tensor>(unwrap_tensor(graph_, entry.value));
      if (key->text == "data" && is_same_view(tensor, value)) continue;
      throw Error::invalid("tensor.state",
                           "the tensor's state sets " + repr(key->text) +
                               ", which would replace the values that it was saved with");
    }
  }
}

// The inner call is not made by the pickle, but by this function.
void Rebuilder::rebuild_from_type(Ref ref, Arguments& args, bool v2) {
  const Ref func = args.any("a function");
  const Ref type = args.type();
  const Ref inner_args = args.tuple("a tuple of arguments");
  const Ref state = args.state("a state");
  args.finish();

  const RebuildFunction* function = find_rebuild_function(graph_, func);
  if (function == nullptr || function->module != "torch._utils") return;
  const Ref inner = graph_.add(Object{.callable = func, .args = inner_args});
  run(inner, *function);
  if (v2) set_obj_state(inner, state);

  // Without attributes, torch.Tensor adds nothing.
  const bool plain = graph_.is_global(type, "torch", "Tensor") && !has_attributes(graph_, state);
  if (plain && graph_.kind(inner) == Kind::Tensor) {
    graph_.replace(ref, graph_.get<Tensor>(inner));
  } else if (!plain && !has_fresh_state(graph_, ref) &&
             (is_alias(inner) || graph_.kind(inner) == Kind::WrapperTensor)) {
    graph_.replace(ref, Subclassed{inner, type, state});
  } else {
    graph_.edit<Object>(ref).as_tensor = unwrap_tensor(graph_, inner);
  }
}

// Tensor.__setstate__ goes by the length of the state. Four items are a view of a storage, as
// tensors were saved until early 2017. Five are a Variable's, and start with its tensor.
void Rebuilder::setstate(const pickle::History::Call& call) {
  now_ = call.offset;
  const auto& object = graph_.get<Object>(call.object);
  const std::vector<Ref>& given = graph_.get<Tuple>(object.args).items;
  const auto* state = graph_.get_if<Tuple>(object.state);
  const size_t length = state != nullptr ? state->items.size() : 0;
  const std::optional<DType> dtype = dtype_of_tensor_class(graph_, object.callable);
  const bool is_view = length == 4 && dtype && given.empty();
  const bool is_variable = length == 5 && given.empty();
  if (!object.listitems.empty() || !object.dictitems.empty()) {
    throw Error::invalid("pickle.containers", "items are added to a tensor");
  }
  if (object.state_setter || (object.state && !is_view && !is_variable && length != 3)) {
    throw Error::invalid("tensor.state", "no release gives a " + summary(graph_, object.callable) +
                                             " this state, which could replace its values");
  }
  if (!given.empty()) arguments(object.args, "a tensor class", "tensor.state").any("a tensor");
  if (is_variable) arguments(object.state, "the state", "tensor.state").tensor("a tensor");
  if (!object.state) return lift_parameter_of_0_4(call.object);
  if (!is_view || state->items[0] == Graph::none()) return;  // An empty tensor had no storage.

  Arguments args = arguments(object.state, "the state", "tensor.state");
  Tensor tensor = rebuild_tensor(args);
  if (tensor.dtype != dtype) {
    throw Error::invalid("tensor.state",
                         fmt::format("a {} is given a storage of {}",
                                     summary(graph_, object.callable), to_string(tensor.dtype)));
  }
  budget_.spend(args.dims_copied());
  if (tensor.size.empty() && graph_.get<Storage>(tensor.storage).data->size() == 0) return;
  tensor.constructor = object.callable;
  finish(call.object, std::move(tensor), args);
}

Arguments Rebuilder::arguments(Ref tuple, std::string_view function, const char* rule) const {
  return {graph_, tuple, function, rule, history_, now_};
}

void Rebuilder::finish(Ref ref, Tensor tensor, const Arguments& args) {
  args.finish();
  check_tensor(graph_, tensor);
  graph_.replace(ref, std::move(tensor));
}

// True for a plain tensor that nothing else refers to, as an accessor such as .data gives.
bool Rebuilder::is_alias(Ref ref) const {
  const Kind kind = graph_.kind(ref);
  return !history_.is_shared(ref) && graph_.effects(ref) == nullptr &&
         (kind == Kind::Tensor || kind == Kind::MetaTensor || kind == Kind::SparseTensor ||
          kind == Kind::NestedTensor);
}

// The parts of an instance of a subclass are of that class too.
bool Rebuilder::is_part(Ref ref) const {
  return is_alias(ref) || (graph_.kind(ref) == Kind::Subclassed && !history_.is_shared(ref));
}

}  // namespace ptspec
