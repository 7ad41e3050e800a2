#include "reference/torch/reduce.h"

#include <algorithm>
#include <utility>

#include "reference/object/walk.h"
#include "reference/support/error.h"
#include "reference/support/text.h"
#include "reference/torch/dtype.h"
#include "reference/torch/release.h"
#include "reference/torch/sparse.h"
#include "reference/torch/values.h"

namespace ptspec {
namespace {

using pickle::Reduction;

// Each of torch's __reduce_ex__ methods, with its branches in torch's order.
class Reducer {
 public:
  Reducer(Graph& graph, const Profile& profile)
      : graph_(graph), profile_(profile), torch_(profile.torch) {}

  Reduction reduce_ex(Ref obj) {
    switch (graph_.kind(obj)) {
      case Kind::Parameter:
        return reduce(graph_.get<Parameter>(obj));
      case Kind::Subclassed:
        return reduce(graph_.get<Subclassed>(obj));
      case Kind::Size:
        return call("torch", "Size", {ints(graph_.get<Size>(obj).dims)});
      case Kind::Device:
        return reduce(graph_.get<Device>(obj));
      case Kind::Layout:
        return call("torch.serialization", "_get_layout",
                    {graph_.str("torch." + graph_.get<Layout>(obj).name)});
      default:
        return reduce_ex_internal(obj);
    }
  }

 private:
  // Tensor.__reduce_ex__
  Reduction reduce(const Subclassed& subclassed) {
    const bool plain = graph_.is_global(subclassed.type, "torch", "Tensor");
    wrapped_ = true;
    in_subclass_ = !plain;
    const Reduction inner = reduce_ex_internal(subclassed.tensor);
    if (plain && !has_attributes(graph_, subclassed.state)) return inner;
    require(torch_, plain ? Feature::Attributes : Feature::Subclasses);

    const bool v2 = has(torch_, Feature::FromTypeV2);
    const Ref no_state = empty_state_is_none(profile_) ? Graph::none() : graph_.dict({});
    return call(
        has(torch_, Feature::TensorModuleRenamed) ? "torch._tensor" : "torch.tensor",
        v2 ? "_rebuild_from_type_v2" : "_rebuild_from_type",
        {inner.func, subclassed.type, inner.args, subclassed.state ? subclassed.state : no_state});
  }

  // Tensor._reduce_ex_internal: the tensor itself, whatever its class and attributes.
  Reduction reduce_ex_internal(Ref obj) {
    if (const auto* meta = graph_.get_if<MetaTensor>(obj)) return reduce(*meta);
    const auto* tensor = graph_.get_if<Tensor>(obj);
    if (tensor != nullptr && tensor->quantizer) return reduce_quantized(*tensor);
    if (const auto* sparse = graph_.get_if<SparseTensor>(obj)) return reduce(*sparse);
    if (const auto* nested = graph_.get_if<NestedTensor>(obj)) return reduce(*nested);
    if (const auto* wrapper = graph_.get_if<WrapperTensor>(obj)) return reduce(*wrapper);
    if (tensor != nullptr) return reduce(*tensor);
    throw Error::unsaveable("tensor.subclass", "expected a tensor, found " + summary(graph_, obj));
  }

  Reduction reduce(const MetaTensor& meta) {
    require(torch_, Feature::Meta);
    return rebuild("_rebuild_meta_tensor_no_storage",
                   {dtype_global(graph_, meta.dtype), ints(meta.size), ints(meta.stride),
                    Graph::boolean(meta.requires_grad)});
  }

  Reduction reduce_quantized(const Tensor& tensor) {
    std::vector<Ref> args = geometry(tensor);
    args.push_back(quantizer_params(*tensor.quantizer));
    args.push_back(Graph::boolean(tensor.requires_grad));
    args.push_back(backward_hooks(tensor.hooks));
    return rebuild("_rebuild_qtensor", std::move(args));
  }

  Ref quantizer_params(const Quantizer& quantizer) {
    require_data("a quantised tensor");
    const Ref scheme =
        graph_.global("torch", quantizer.axis ? "per_channel_affine" : "per_tensor_affine");
    std::vector<Ref> params = {scheme, kept(quantizer.scale), kept(quantizer.zero_point)};
    if (quantizer.axis) params.push_back(graph_.integer(*quantizer.axis));
    return graph_.tuple(std::move(params));
  }

  Reduction reduce(const SparseTensor& sparse) {
    if (sparse_part_count(sparse.layout) != sparse.parts.size()) {
      throw Error::unsaveable("tensor.sparse",
                              "the parts do not fit the layout " + repr(sparse.layout));
    }
    const bool coo = sparse.layout == "sparse_coo";
    const bool csr = sparse.layout == "sparse_csr";
    if (!coo) require(torch_, csr ? Feature::SparseCsr : Feature::SparseCompressed);

    std::vector<Ref> data = sparse.parts;
    for (Ref& part : data) part = alias(part);
    data.push_back(graph_.add(Size{sparse.size}));
    if (coo && has(torch_, Feature::CoalescedFlag))
      data.push_back(Graph::boolean(sparse.coalesced));
    const bool own_function = csr && !has(torch_, Feature::SparseCompressed);
    return rebuild(own_function ? "_rebuild_sparse_csr_tensor" : "_rebuild_sparse_tensor",
                   {graph_.layout(sparse.layout), graph_.tuple(std::move(data))});
  }

  Reduction reduce(const NestedTensor& nested) {
    require(torch_, Feature::Nested);
    require_data("a nested tensor");
    return rebuild("_rebuild_nested_tensor", {alias(nested.buffer), kept(nested.sizes),
                                              kept(nested.strides), kept(nested.offsets)});
  }

  Reduction reduce(const WrapperTensor& wrapper) {
    require(torch_, Feature::WrapperSubclasses);
    if (!looks_like_wrapper(wrapper)) {
      throw Error::unsaveable("tensor.subclass",
                              "torch cannot save a wrapper subclass with a storage offset");
    }
    return rebuild(
        "_rebuild_wrapper_subclass",
        {wrapper.type, dtype_global(graph_, wrapper.dtype), ints(wrapper.size),
         ints(wrapper.stride), graph_.integer(wrapper.offset), graph_.layout(wrapper.layout),
         alias(wrapper.device), Graph::boolean(wrapper.requires_grad)});
  }

  Reduction reduce(const Tensor& tensor) {
    std::vector<Ref> args = geometry(tensor);
    const bool has_metadata = tensor.conj || tensor.neg || tensor.metadata;
    if (!tensor.requires_grad && !has_metadata) {  // The two older forms say no more than this.
      if (tensor.constructor && !wrapped_) {
        return {tensor.constructor, graph_.tuple({}), graph_.tuple(std::move(args))};
      }
      if (!has(torch_, Feature::RebuildV2)) return rebuild("_rebuild_tensor", std::move(args));
    }
    require(torch_, Feature::RebuildV2);
    args.push_back(Graph::boolean(tensor.requires_grad));
    args.push_back(backward_hooks(tensor.hooks));
    const bool v3 = info(tensor.dtype).route == Route::V3;
    if (v3) args.push_back(dtype_global(graph_, tensor.dtype));
    if (has_metadata) args.push_back(get_tensor_metadata(tensor));
    return rebuild(v3 ? "_rebuild_tensor_v3" : "_rebuild_tensor_v2", std::move(args));
  }

  // The dict is converted from a C++ map, which is why its keys are fresh and in this order.
  Ref get_tensor_metadata(const Tensor& tensor) {
    require(torch_, Feature::MathBits);
    std::vector<Entry> entries;
    if (tensor.metadata) entries = graph_.get<Dict>(tensor.metadata).entries;
    for (const auto& [name, is_set] : {std::pair{"neg", tensor.neg}, {"conj", tensor.conj}}) {
      const auto is_bit = [this, bit = name](const Entry& entry) {
        return graph_.get<Str>(entry.key).text == bit;
      };
      if (!is_set) std::erase_if(entries, is_bit);
      if (is_set && std::ranges::none_of(entries, is_bit))
        entries.push_back({graph_.str(name), Graph::boolean(true)});
    }
    return graph_.dict(std::move(entries));
  }

  // Parameter.__reduce_ex__
  Reduction reduce(const Parameter& parameter) {
    require(torch_, Feature::RebuildV2);
    const bool with_state = has_attributes(graph_, parameter.state);
    if (with_state) require(torch_, Feature::Attributes);
    // A call of the class would drop hooks, so a Parameter that has some keeps the later form.
    const auto* data = graph_.get_if<Tensor>(parameter.data);
    if (!has(torch_, Feature::DroppedHooks) && data != nullptr && !data->hooks && !parameter.hooks)
      return reduce_to_class(parameter);
    std::vector<Ref> args = {alias(parameter.data), Graph::boolean(parameter.requires_grad),
                             backward_hooks(parameter.hooks)};
    if (!with_state) return rebuild("_rebuild_parameter", std::move(args));
    args.push_back(parameter.state);
    return rebuild("_rebuild_parameter_with_state", std::move(args));
  }

  // torch 0.4 has no _rebuild_parameter. It passes the Parameter itself, reduced as a tensor.
  Reduction reduce_to_class(const Parameter& parameter) {
    const Ref data = alias(parameter.data);
    graph_.edit<Tensor>(data).requires_grad = parameter.requires_grad;
    return call("torch.nn.parameter", "Parameter", {data, Graph::boolean(parameter.requires_grad)});
  }

  Reduction reduce(const Device& device) {
    std::vector<Ref> args = {graph_.str(device.type)};
    if (device.index) args.push_back(graph_.integer(*device.index));
    return call("torch", "device", std::move(args));
  }

  // The storage, offset, size and stride.
  std::vector<Ref> geometry(const Tensor& tensor) {
    require_dtype(tensor.dtype);
    check_tensor(graph_, tensor);
    const bool keeps_view = !has(torch_, Feature::NoStorageViews);
    const int64_t view_offset = tensor.view && !keeps_view ? tensor.view->offset : 0;
    // The newer dtypes have no storage class, so their storage is saved untyped.
    const Ref storage = info(tensor.dtype).route == Route::V3
                            ? tensor.storage
                            : graph_.add(TypedStorage{tensor.storage, tensor.dtype,
                                                      keeps_view ? tensor.view : std::nullopt});
    constexpr size_t kMostArguments = 8;
    std::vector<Ref> args;
    args.reserve(kMostArguments);
    args.assign({storage, graph_.integer(view_offset + tensor.offset), ints(tensor.size),
                 ints(tensor.stride)});
    return args;
  }

  Ref backward_hooks(Ref saved) {
    if (has(torch_, Feature::DroppedHooks)) return graph_.ordered_dict({});
    return saved ? saved : Graph::none();
  }

  void require_dtype(DType dtype) const {
    const DTypeInfo& facts = info(dtype);
    if (facts.route == Route::Refused) {
      throw Error::unsaveable("tensor.dtype", "torch cannot save a tensor of dtype " +
                                                  std::string(facts.name) + "; view it as uint8");
    }
    require(torch_, facts.since, facts.name);
  }

  void require_data(const std::string& form) const {
    if (!profile_.skip_data) return;
    throw Error::unsaveable("release.features", "torch cannot save " + form + " with skip_data");
  }

  // Accessors such as .data, .values() and .device give a new object at each call.
  Ref alias(Ref part) {
    switch (graph_.kind(part)) {
      case Kind::Tensor:
        return graph_.add(graph_.get<Tensor>(part));
      case Kind::MetaTensor:
        return graph_.add(graph_.get<MetaTensor>(part));
      case Kind::SparseTensor:
        return graph_.add(graph_.get<SparseTensor>(part));
      case Kind::NestedTensor:
        return graph_.add(graph_.get<NestedTensor>(part));
      case Kind::Device:
        return graph_.add(graph_.get<Device>(part));
      case Kind::Subclassed:
        return graph_.add(graph_.get<Subclassed>(part));
      default:
        return part;
    }
  }

  // A part that the tensor keeps is one object. But the default __torch_function__ of a subclass
  // turns each tensor in the reduction into a new instance of that subclass.
  Ref kept(Ref part) {
    return in_subclass_ && graph_.kind(part) == Kind::Subclassed ? alias(part) : part;
  }

  Ref ints(const Dims& dims) {
    std::vector<Ref> items;
    items.reserve(dims.size());
    for (const int64_t dim : dims) items.push_back(graph_.integer(dim));
    return graph_.tuple(std::move(items));
  }

  Reduction rebuild(std::string_view name, std::vector<Ref> args) {
    return call("torch._utils", name, std::move(args));
  }

  Reduction call(std::string_view module, std::string_view name, std::vector<Ref> args) {
    return {graph_.global(module, name), graph_.tuple(std::move(args))};
  }

  Graph& graph_;
  const Profile& profile_;
  Version torch_;
  bool wrapped_ = false;
  bool in_subclass_ = false;
};

}  // namespace

Reduction reduce_torch_value(Graph& graph, Ref obj, const Profile& profile) {
  return Reducer(graph, profile).reduce_ex(obj);
}

// torch knows one by its null data pointer, which an offset moves.
bool looks_like_wrapper(const WrapperTensor& wrapper) {
  return wrapper.offset == 0 || element_count(wrapper.size) == 0;
}

bool has_attributes(const Graph& graph, Ref state) {
  const auto* dict = graph.get_if<Dict>(state);
  return state && state != Graph::none() && (dict == nullptr || !dict->entries.empty());
}

// From Python 3.11 every object has __getstate__, and that is its answer for an empty __dict__.
bool empty_state_is_none(const Profile& profile) {
  return has(profile.torch, Feature::FromTypeV2) && profile.pickle.python >= Version{3, 11};
}

}  // namespace ptspec
