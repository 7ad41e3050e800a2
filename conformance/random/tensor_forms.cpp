// The forms of tensor beyond the strided one, and the Python classes around them.

#include <algorithm>

#include "conformance/random/data.h"
#include "conformance/random/draft.h"
#include "conformance/random/fixtures.h"
#include "reference/torch/dtype.h"
#include "reference/torch/values.h"

namespace ptspec::random {
namespace {

Ref index_tensor(Draft& draft, Dims size, const Dims& values) {
  return make_tensor(draft.graph, DType::Int64, std::move(size), int64_data(values));
}

// Every release can build a sparse or a nested tensor of these.
DType common_dtype(Draft& draft) {
  return draft.choose.pick({DType::Float32, DType::Float64, DType::Int64, DType::UInt8});
}

Ref dense_form(Draft& draft) { return draft.graph.add(any_dense(draft)); }

Ref meta_form(Draft& draft) {
  MetaTensor tensor{draft.choose.pick(allowed_dtypes(draft)), any_size(draft)};
  tensor.stride = any_strides(draft, tensor.size);
  tensor.requires_grad = any_requires_grad(draft, tensor.dtype);
  return draft.graph.add(std::move(tensor));
}

Quantizer per_channel(Draft& draft, const Dims& size) {
  Graph& graph = draft.graph;
  const auto axis = static_cast<int64_t>(draft.choose.below(size.size()));
  const Dims channels = {size[axis]};
  if (const auto& last = draft.last_quantizer;
      last && draft.allows("shared-objects") && graph.get<Tensor>(last->scale).size == channels) {
    return {last->scale, last->zero_point, axis};
  }
  const auto counting = [&](DType dtype) {
    return make_tensor(graph, dtype, channels, simple_data(dtype, channels[0]));
  };
  const bool float_zeros = draft.profile.torch >= Version{1, 9} && draft.choose.one_in(3);
  draft.last_quantizer = {counting(float_zeros ? DType::Float32 : DType::Float64),
                          counting(float_zeros ? DType::Float32 : DType::Int64), axis};
  return *draft.last_quantizer;
}

Ref quantized_form(Draft& draft) {
  Choices& choose = draft.choose;
  const DType dtype = choose.pick(allowed_dtypes(draft, true));
  const int64_t packing = info(dtype).packing;
  const Dims size = {choose.between(1, 3), choose.between(1, 5)};
  Tensor tensor{{}, dtype, 0, size, contiguous_strides(size)};
  if (packing == 1) {
    tensor = dense_of(draft, dtype, size);
  } else {
    tensor.storage = any_storage(draft, dtype, size[0] * ((size[1] + packing - 1) / packing));
  }
  // torch 1.6 cannot make one of 32 bits per channel.
  const bool has_channels = dtype != DType::QInt32 || draft.profile.torch >= Version{1, 9};
  tensor.quantizer = has_channels && choose.one_in(2)
                         ? per_channel(draft, size)
                         : Quantizer{draft.graph.floating(choose.pick({0.1, 1.0, 1e-9})),
                                     draft.graph.integer(choose.between(0, 3))};
  return draft.graph.add(std::move(tensor));
}

// A sparse matrix's occupied places: a line is a row, or in CSC and BSC a column.
struct Pattern {
  int64_t lines;
  int64_t length;
  Dims starts = {0};
  Dims line_of;
  Dims place_of;

  int64_t count() const { return static_cast<int64_t>(place_of.size()); }
};

Pattern any_pattern(Choices& choose) {
  Pattern pattern{choose.between(1, 3), choose.between(1, 3)};
  for (int64_t line = 0; line < pattern.lines; ++line) {
    for (int64_t place = 0; place < pattern.length; ++place) {
      if (choose.one_in(2)) continue;
      pattern.line_of.push_back(line);
      pattern.place_of.push_back(place);
    }
    pattern.starts.push_back(pattern.count());
  }
  return pattern;
}

Ref packed_values(Draft& draft, const Dims& size) {
  const DType dtype = common_dtype(draft);
  const auto count = static_cast<int64_t>(element_count(size));
  return draft.graph.add(
      Tensor{any_storage(draft, dtype, count), dtype, 0, size, contiguous_strides(size)});
}

Ref coo_form(Draft& draft) {
  const Pattern pattern = any_pattern(draft.choose);
  Dims indices = pattern.line_of;
  indices.insert(indices.end(), pattern.place_of.begin(), pattern.place_of.end());
  Dims size = {pattern.lines, pattern.length};
  Dims values = {pattern.count()};
  if (draft.choose.one_in(3)) {  // A dense dimension.
    size.push_back(2);
    values.push_back(2);
  }
  const DType dtype = common_dtype(draft);
  return draft.graph.add(SparseTensor{"sparse_coo",
                                      {index_tensor(draft, {2, pattern.count()}, indices),
                                       draft.graph.add(dense_of(draft, dtype, values))},
                                      size,
                                      draft.choose.one_in(2)});
}

Ref compressed_form(Draft& draft) {
  const Pattern pattern = any_pattern(draft.choose);
  const std::string layout =
      draft.has(Feature::SparseCompressed)
          ? draft.choose.pick({"sparse_csr", "sparse_csc", "sparse_bsr", "sparse_bsc"})
          : "sparse_csr";
  Dims size = {pattern.lines, pattern.length};
  if (layout.ends_with('c')) std::ranges::reverse(size);
  Dims values = {pattern.count()};
  if (layout.starts_with("sparse_b")) {
    values.insert(values.end(), {2, 3});
    size = {size[0] * 2, size[1] * 3};
  }
  return draft.graph.add(SparseTensor{
      layout,
      {index_tensor(draft, {pattern.lines + 1}, pattern.starts),
       index_tensor(draft, {pattern.count()}, pattern.place_of), packed_values(draft, values)},
      size});
}

Ref nested_form(Draft& draft) {
  const int64_t count = draft.choose.between(1, 3);
  Dims sizes;
  Dims strides;
  Dims offsets;
  int64_t total = 0;
  for (int64_t i = 0; i < count; ++i) {
    const Dims size = {draft.choose.between(1, 3), draft.choose.between(1, 3)};
    sizes.insert(sizes.end(), size.begin(), size.end());
    strides.insert(strides.end(), {size[1], 1});
    offsets.push_back(std::exchange(total, total + size[0] * size[1]));
  }
  return draft.graph.add(NestedTensor{
      packed_values(draft, {total}), index_tensor(draft, {count, 2}, sizes),
      index_tensor(draft, {count, 2}, strides), index_tensor(draft, {count}, offsets)});
}

Ref any_form(Draft& draft) {
  return one_of(draft, {{50, true, dense_form},
                        {2, draft.allows("meta", Feature::Meta), meta_form},
                        {3, draft.allows("quantized") && !allowed_dtypes(draft, true).empty(),
                         quantized_form},
                        {2, draft.allows("sparse"), coo_form},
                        {2, draft.allows("sparse", Feature::SparseCsr), compressed_form},
                        {1, draft.allows("nested-tensor", Feature::Nested), nested_form}});
}

bool may_have_attributes(const Draft& draft) {
  return draft.budget > 0 && draft.allows("attributes") && draft.allows("nested-containers");
}

Ref attributes_or_none(Draft& draft) {
  return may_have_attributes(draft) && draft.choose.one_in(3) ? any_attributes(draft) : Ref{};
}

Ref parameter_class(Draft& draft) {
  return enclose<Parameter>(draft, false, [&] {
    Parameter parameter{
        one_of(draft, {{30, true, dense_form},
                       {1, draft.allows("quantized") && !allowed_dtypes(draft, true).empty(),
                        quantized_form},
                       {1, draft.allows("sparse"), coo_form}}),
        false};
    if (draft.graph.kind(parameter.data) == Kind::Tensor) {
      auto& data = draft.graph.edit<Tensor>(parameter.data);
      const bool first = std::exchange(data.requires_grad, false);
      parameter.requires_grad = first || any_requires_grad(draft, data.dtype);
    }
    if (draft.has(Feature::Attributes)) parameter.state = attributes_or_none(draft);
    return parameter;
  });
}

Ref plain_with_attributes(Draft& draft) {
  return enclose<Subclassed>(draft, false, [&] {
    return Subclassed{any_form(draft), draft.graph.global("torch", "Tensor"),
                      any_attributes(draft)};
  });
}

// The default __torch_function__ gives every tensor that a method returns the caller's class.
Ref with_parts_of(Graph& graph, Ref type, Ref form) {
  std::vector<Ref*> parts;
  if (graph.kind(form) == Kind::SparseTensor) {
    for (Ref& part : graph.edit<SparseTensor>(form).parts) parts.push_back(&part);
  } else if (graph.kind(form) == Kind::NestedTensor) {
    auto& nested = graph.edit<NestedTensor>(form);
    parts = {&nested.buffer, &nested.sizes, &nested.strides, &nested.offsets};
  } else if (graph.kind(form) == Kind::Tensor) {
    auto& quantizer = graph.edit<Tensor>(form).quantizer;
    if (quantizer && quantizer->axis) parts = {&quantizer->scale, &quantizer->zero_point};
  }
  for (Ref* part : parts) *part = graph.add(Subclassed{graph.add(graph.get<Tensor>(*part)), type});
  return form;
}

Ref tensor_subclass(Draft& draft) {
  const Ref type = draft.graph.global(kFixtures, "TensorSubclass");
  return enclose<Subclassed>(draft, false, [&] {
    return Subclassed{with_parts_of(draft.graph, type, any_form(draft)), type,
                      attributes_or_none(draft)};
  });
}

Ref wrapper_subclass(Draft& draft) {
  Graph& graph = draft.graph;
  WrapperTensor shell{graph.global(kFixtures, "Wrapper"), common_dtype(draft), any_size(draft)};
  shell.stride = any_strides(draft, shell.size);
  // torch refuses an offset. Before 2.4 it writes a file without the wrapper, which is invalid.
  const bool refused = draft.plan.internals && draft.profile.torch >= Version{2, 4};
  shell.offset = refused && draft.choose.one_in(8) ? 2 : 0;
  shell.device = graph.add(Device{"cpu"});
  shell.requires_grad = any_requires_grad(draft, shell.dtype);
  return enclose<Subclassed>(draft, false, [&] {
    return Subclassed{graph.add(shell), shell.type, attributes_or_none(draft)};
  });
}

}  // namespace

Ref any_tensor(Draft& draft) {
  return one_of(
      draft,
      {{30, true, any_form},
       {5, draft.allows("parameter"), parameter_class},
       {2, may_have_attributes(draft) && draft.has(Feature::Attributes), plain_with_attributes},
       {2, draft.allows("subclass", Feature::Subclasses), tensor_subclass},
       {1, draft.allows("wrapper-subclass", Feature::WrapperSubclasses), wrapper_subclass}});
}

}  // namespace ptspec::random
