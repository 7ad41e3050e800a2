// Whole modules and numpy arrays, as the calls that torch 2.14 and numpy 2 save for them.

#include <algorithm>

#include "conformance/random/data.h"
#include "conformance/random/draft.h"
#include "reference/torch/dtype.h"
#include "reference/torch/values.h"

namespace ptspec::random {
namespace {

struct ModuleParts {
  std::vector<Entry> parameters;
  std::vector<Entry> buffers;
  std::vector<Entry> modules;
  std::vector<Entry> own;  // The attributes that its own class adds.
};

Ref add_module(Graph& graph, std::string_view file, std::string_view name, ModuleParts parts) {
  std::vector<Entry> state;
  const auto set = [&](std::string_view key, Ref value) {
    state.push_back({graph.intern(key), value});
  };
  const auto no_hooks = [&](std::initializer_list<const char*> kinds) {
    for (const char* kind : kinds) set(kind, graph.ordered_dict({}));
  };
  set("training", Graph::boolean(true));
  set("_parameters", graph.dict(std::move(parts.parameters)));
  set("_buffers", graph.dict(std::move(parts.buffers)));
  set("_non_persistent_buffers_set", graph.add(Set{}));
  no_hooks({"_backward_pre_hooks", "_backward_hooks"});
  set("_is_full_backward_hook", Graph::none());
  no_hooks({"_forward_hooks", "_forward_hooks_with_kwargs", "_forward_hooks_always_called",
            "_forward_pre_hooks", "_forward_pre_hooks_with_kwargs", "_state_dict_hooks",
            "_state_dict_pre_hooks", "_load_state_dict_pre_hooks", "_load_state_dict_post_hooks"});
  set("_modules", graph.dict(std::move(parts.modules)));
  state.insert(state.end(), parts.own.begin(), parts.own.end());
  const Ref type = graph.global("torch.nn.modules." + std::string(file), name);
  const Ref args = graph.tuple({});
  return graph.add(Object{.how = Object::How::New,
                          .callable = type,
                          .args = args,
                          .state = graph.dict(std::move(state))});
}

Ref any_weight(Draft& draft, DType dtype, const Dims& size) {
  Tensor tensor = dense_of(draft, dtype, size);
  tensor.requires_grad = false;
  return draft.graph.add(
      Parameter{draft.graph.add(std::move(tensor)),
                info(dtype).number == Number::Floating && info(dtype).itemsize > 1});
}

Ref linear_module(Draft& draft) {
  Graph& graph = draft.graph;
  const Dims size = {draft.choose.between(1, 4), draft.choose.between(1, 4)};
  const bool usual = draft.allows("float32") && !draft.choose.one_in(3);
  const DType dtype = usual ? DType::Float32 : draft.choose.pick(allowed_dtypes(draft));
  const Ref weight = any_weight(draft, dtype, size);
  const Ref bias = draft.choose.one_in(3) ? Graph::none() : any_weight(draft, dtype, {size[0]});
  return add_module(graph, "linear", "Linear",
                    {.parameters = {{graph.intern("weight"), weight}, {graph.intern("bias"), bias}},
                     .own = {{graph.intern("in_features"), graph.integer(size[1])},
                             {graph.intern("out_features"), graph.integer(size[0])}}});
}

Ref module_with_buffer(Draft& draft) {
  const Ref buffer = draft.graph.add(any_dense(draft));
  return add_module(draft.graph, "module", "Module",
                    {.buffers = {{draft.graph.intern("running_mean"), buffer}}});
}

Ref sequential_module(Draft& draft) {
  ModuleParts parts;
  for (int64_t i = 0, count = draft.choose.between(1, 3); i < count; ++i) {
    draft.budget -= 2;
    const bool tied = i > 0 && draft.sometimes("shared-objects", 6);
    const Ref layer = tied ? parts.modules.front().value : any_module(draft);
    parts.modules.push_back({draft.graph.add(Str{std::to_string(i)}), layer});
  }
  return add_module(draft.graph, "container", "Sequential", std::move(parts));
}

struct NumpyCode {
  const char* code;
  DType dtype;
};

// numpy has one object for each dtype in the machine's byte order.
Ref numpy_dtype(Draft& draft, const NumpyCode& type, bool big_endian) {
  Graph& graph = draft.graph;
  Ref& known = draft.numpy_dtypes[type.dtype];
  if (known && !big_endian) return known;
  const char* order = info(type.dtype).itemsize == 1 ? "|" : big_endian ? ">" : "<";
  const Ref none = Graph::none();
  const Ref dtype = graph.call(graph.global("numpy", "dtype"),
                               {graph.str(type.code), Graph::boolean(false), Graph::boolean(true)});
  const Ref state = graph.tuple({graph.integer(3), graph.str(order), none, none, none,
                                 graph.integer(-1), graph.integer(-1), graph.integer(0)});
  graph.edit<Object>(dtype).state = state;
  return big_endian ? dtype : known = dtype;
}

Ref tuple_of(Graph& graph, const Dims& numbers) {
  std::vector<Ref> items;
  for (const int64_t number : numbers) items.push_back(graph.integer(number));
  return graph.tuple(std::move(items));
}

Ref numpy_array(Draft& draft, Ref dtype, const Dims& size, std::string data) {
  Graph& graph = draft.graph;
  const bool has_two_orders = std::ranges::count_if(size, [](int64_t n) { return n > 1; }) > 1;
  const bool fortran = has_two_orders && !data.empty() && draft.choose.one_in(3);
  const Ref shape = tuple_of(graph, size);
  if (draft.profile.pickle.protocol >= 5) {
    const Ref function = graph.global("numpy._core.numeric", "_frombuffer");
    return graph.call(function, {graph.add(ByteArray{std::move(data)}), dtype, shape,
                                 graph.str(fortran ? "F" : "C")});
  }
  if (!draft.numpy_letter) draft.numpy_letter = graph.add(Bytes{"b"});
  const Ref function = graph.global("numpy._core.multiarray", "_reconstruct");
  const Ref array = graph.call(
      function, {graph.global("numpy", "ndarray"), tuple_of(graph, {0}), draft.numpy_letter});
  const Ref state = graph.tuple(
      {graph.integer(1), shape, dtype, Graph::boolean(fortran), graph.add(Bytes{std::move(data)})});
  graph.edit<Object>(array).state = state;
  return array;
}

}  // namespace

bool can_make_modules(const Draft& draft) {
  // A legacy file would need the source text of the classes.
  const auto allows = [&](const char* tag) { return draft.allows(tag); };
  return draft.profile.container == Container::Zip &&
         std::ranges::all_of(
             std::initializer_list<const char*>{"modules", "parameter", "plain-values", "sets",
                                                "ordered-dict"},
             allows);
}

Ref any_module(Draft& draft) {
  return one_of(draft, {{4, true, linear_module},
                        {1, true, module_with_buffer},
                        {2, draft.budget > 2, sequential_module}});
}

Ref any_numpy_value(Draft& draft) {
  Choices& choose = draft.choose;
  const auto type = choose.pick<NumpyCode>({{"f4", DType::Float32},
                                            {"f8", DType::Float64},
                                            {"i8", DType::Int64},
                                            {"f2", DType::Float16},
                                            {"i2", DType::Int16},
                                            {"u1", DType::UInt8},
                                            {"u4", DType::UInt32},
                                            {"b1", DType::Bool},
                                            {"c8", DType::Complex64}});
  if (choose.one_in(4)) {
    Graph& graph = draft.graph;
    const Ref function = graph.global("numpy._core.multiarray", "scalar");
    return graph.call(function, {numpy_dtype(draft, type, false),
                                 graph.add(Bytes{random_data(choose.bits(), type.dtype, 1)})});
  }
  const Ref dtype = numpy_dtype(draft, type, info(type.dtype).itemsize > 1 && choose.one_in(8));
  Dims size(choose.below(4));
  for (int64_t& length : size) length = choose.one_in(12) ? 0 : choose.between(1, 4);
  const auto count = static_cast<int64_t>(element_count(size));
  return numpy_array(draft, dtype, size, random_data(choose.bits(), type.dtype, count));
}

}  // namespace ptspec::random
