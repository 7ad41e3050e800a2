#include <fmt/format.h>

#include <algorithm>

#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/torch/dtype.h"
#include "reference/torch/extent.h"
#include "reference/torch/rebuild_functions.h"
#include "reference/torch/tensors.h"
#include "reference/torch/values.h"

namespace ptspec {
namespace {

bool any_negative(const Dims& dims) {
  return std::ranges::any_of(dims, [](int64_t dim) { return dim < 0; });
}

void check_geometry(const Tensor& tensor) {
  if (tensor.size.size() != tensor.stride.size()) {
    throw Error::invalid("tensor.strides", fmt::format("the tensor has {} sizes but {} strides",
                                                       tensor.size.size(), tensor.stride.size()));
  }
  check_rank(tensor.size.size());
  if (any_negative(tensor.size)) throw Error::invalid("tensor.strides", "a size is negative");
  if (any_negative(tensor.stride)) throw Error::invalid("tensor.strides", "a stride is negative");
  if (tensor.offset < 0) throw Error::invalid("tensor.offset", "the storage offset is negative");
  if (element_count(tensor.size) > INT64_MAX) {
    throw Error::invalid("tensor.bounds", "the number of elements overflows 64 bits");
  }
}

void check_bounds(const Tensor& tensor, const Storage& storage) {
  const DTypeInfo& facts = info(tensor.dtype);
  uint64_t available = saturating_product(storage.data->size() / facts.itemsize,
                                          tensor.quantizer ? facts.packing : 1);
  if (tensor.view) {
    check_view(*tensor.view, available);
    available = tensor.view->size;
    if (tensor.offset > INT64_MAX - tensor.view->offset) {
      throw Error::invalid("tensor.offset", "the storage offset overflows 64 bits");
    }
  }
  // A tensor without elements touches nothing, whatever its offset.
  const uint64_t span = extent(tensor);
  const uint64_t needed = span == 0 ? 0 : saturating_sum(tensor.offset, span);
  if (needed <= available) return;
  throw Error::invalid(
      "tensor.bounds",
      fmt::format("the tensor needs {} elements of a storage that has {}",
                  needed == UINT64_MAX ? "over 2^64" : std::to_string(needed), available));
}

void check_can_require_grad(DType dtype, const char* rule) {
  const DTypeInfo& facts = info(dtype);
  if (facts.number == Number::Complex || facts.number == Number::Floating) return;
  throw Error::invalid(rule, fmt::format("a tensor of {} cannot require grad", facts.name));
}

void check_flags(const Tensor& tensor) {
  const DTypeInfo& facts = info(tensor.dtype);
  const bool complex = facts.number == Number::Complex;
  if (tensor.requires_grad) check_can_require_grad(tensor.dtype, "tensor.arguments");
  if ((tensor.conj && !complex) || (tensor.neg && facts.route == Route::Quantized)) {
    throw Error::invalid("tensor.math-bits", fmt::format("a tensor of {} cannot have the {} bit",
                                                         facts.name, tensor.conj ? "conj" : "neg"));
  }
}

void check_optional_parts(const Graph& graph, const Tensor& tensor) {
  if (tensor.constructor && dtype_of_tensor_class(graph, tensor.constructor) != tensor.dtype) {
    throw Error::invalid("tensor.state", "the constructor is not a tensor class of this dtype");
  }
  if (!tensor.metadata) return;
  const auto* dict = graph.get_if<Dict>(tensor.metadata);
  const auto has_text_key = [&](const Entry& entry) { return graph.kind(entry.key) == Kind::Str; };
  if (dict == nullptr || tensor.quantizer || !std::ranges::all_of(dict->entries, has_text_key)) {
    throw Error::invalid("tensor.math-bits",
                         "metadata are a dict with string keys, of a tensor that is not quantised");
  }
}

// Before torch 1.5 the values were a list.
bool has_one_per_channel(const Graph& graph, Ref values, Kind in_list, int64_t channels) {
  if (const auto* list = graph.get_if<List>(values)) {
    const auto fits = [&](Ref item) { return graph.kind(item) == in_list; };
    return std::ssize(list->items) == channels && std::ranges::all_of(list->items, fits);
  }
  const auto* tensor = graph.get_if<Tensor>(unwrap_tensor(graph, values));
  return tensor != nullptr && !is_quantized(tensor->dtype) && tensor->size == Dims{channels};
}

void check_quantizer(const Graph& graph, const Tensor& tensor) {
  const auto require = [](bool holds, const char* cause) {
    if (!holds) throw Error::invalid("tensor.quantized", cause);
  };
  if (!tensor.quantizer) return;
  require(is_quantized(tensor.dtype), "only a tensor of a quantised dtype can have a quantiser");
  const auto& [scale, zero_point, axis] = *tensor.quantizer;
  if (!axis) {
    const bool is_number =
        graph.get_if<Float>(scale) != nullptr || graph.get_if<Int>(scale) != nullptr;
    return require(is_number && graph.get_if<Int>(zero_point) != nullptr,
                   "the scale must be a float and the zero point an int");
  }
  require(*axis >= 0 && *axis < std::ssize(tensor.size),
          "the channel axis is not one of the tensor's");
  require(has_one_per_channel(graph, scale, Kind::Float, tensor.size[*axis]) &&
              has_one_per_channel(graph, zero_point, Kind::Int, tensor.size[*axis]),
          "there must be one scale and one zero point for each channel");
  require((graph.kind(scale) == Kind::List) == (graph.kind(zero_point) == Kind::List),
          "only one of the scales and the zero points is a list");
}

}  // namespace

void check_view(const StorageView& view, uint64_t elements) {
  if (view.offset >= 0 && view.size >= 0 && saturating_sum(view.offset, view.size) <= elements)
    return;
  throw Error::invalid("storage.view",
                       fmt::format("a view of {} elements from {} does not fit a storage of {}",
                                   view.size, view.offset, elements));
}

void check_tensor(const Graph& graph, const Tensor& tensor) {
  const auto* storage = graph.get_if<Storage>(tensor.storage);
  if (storage == nullptr || !storage->data) {
    throw Error::invalid("tensor.arguments", "the tensor has no storage");
  }
  check_geometry(tensor);
  check_bounds(tensor, *storage);
  check_flags(tensor);
  check_quantizer(graph, tensor);
  check_optional_parts(graph, tensor);
}

void check_parameter(const Graph& graph, const Parameter& parameter) {
  const auto* tensor = graph.get_if<Tensor>(unwrap_tensor(graph, parameter.data));
  if (tensor == nullptr || !parameter.requires_grad) return;
  check_can_require_grad(tensor->dtype, "tensor.parameter");
}

}  // namespace ptspec
