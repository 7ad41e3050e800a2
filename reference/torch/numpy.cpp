#include "reference/torch/numpy.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/torch/byte_order.h"
#include "reference/torch/dtype.h"
#include "reference/torch/extent.h"
#include "reference/torch/values.h"

namespace ptspec {
namespace {

struct NumpyType {
  std::string_view code;
  std::string_view name;
  size_t itemsize;
};

// clang-format off
constexpr NumpyType kNumpyTypes[] = {
    {"b1", "bool", 1},
    {"i1", "int8", 1},      {"i2", "int16", 2},        {"i4", "int32", 4},   {"i8", "int64", 8},
    {"u1", "uint8", 1},     {"u2", "uint16", 2},       {"u4", "uint32", 4},  {"u8", "uint64", 8},
    {"f2", "float16", 2},   {"f4", "float32", 4},      {"f8", "float64", 8},
    {"c8", "complex64", 8}, {"c16", "complex128", 16},
    // C's long double.
    {"f12", "float96", 12}, {"f16", "float128", 16},
    {"c24", "complex192", 24}, {"c32", "complex256", 32},
};
// clang-format on

std::span<const Ref> tuple_items(const Graph& graph, Ref ref) {
  const auto* tuple = graph.get_if<Tuple>(ref);
  return tuple != nullptr ? tuple->items : std::span<const Ref>();
}

// Empty for what is no string.
std::string_view text_or_empty(const Graph& graph, Ref ref) {
  const auto* str = graph.get_if<Str>(ref);
  return str != nullptr ? str->text : std::string_view();
}

// The module differs between releases.
bool is_numpy_function(const Graph& graph, Ref ref, std::string_view name) {
  const auto* function = graph.get_if<Global>(ref);
  return function != nullptr && function->name == name &&
         (function->module == "numpy" || function->module.starts_with("numpy."));
}

const Object* numpy_call(const Graph& graph, Ref ref, std::string_view name) {
  const auto* call = graph.get_if<Object>(ref);
  return call != nullptr && is_numpy_function(graph, call->callable, name) ? call : nullptr;
}

std::optional<Dims> natural_numbers(const Graph& graph, Ref ref) {
  const auto* tuple = graph.get_if<Tuple>(ref);
  if (tuple == nullptr || tuple->items.size() >= limits::kRank) return std::nullopt;
  Dims dims;
  for (const Ref item : tuple->items) {
    const auto* number = graph.get_if<Int>(item);
    if (number == nullptr || number->value < 0) return std::nullopt;
    dims.push_back(number->value);
  }
  return dims;
}

// An array of rank 0, if the dtype is a numeric one.
std::optional<NumpyArray> numpy_element(const Graph& graph, Ref dtype, Ref data) {
  const Object* call = numpy_call(graph, dtype, "dtype");
  if (call == nullptr) return std::nullopt;
  const std::span<const Ref> args = tuple_items(graph, call->args);
  const std::span<const Ref> state = tuple_items(graph, call->state);
  if (args.empty() || state.size() < 2) return std::nullopt;
  const auto* type =
      std::ranges::find(kNumpyTypes, text_or_empty(graph, args[0]), &NumpyType::code);
  if (type == std::end(kNumpyTypes)) return std::nullopt;
  return NumpyArray{.dtype = std::string(type->name),
                    .itemsize = type->itemsize,
                    .big_endian = text_or_empty(graph, state[1]) == ">",
                    .data = data};
}

std::optional<NumpyArray> shaped_array(const Graph& graph, Ref dtype, Ref data, Ref shape,
                                       bool fortran_order) {
  std::optional<NumpyArray> array = numpy_element(graph, dtype, data);
  const std::optional<Dims> size = natural_numbers(graph, shape);
  if (!array || !size) return std::nullopt;
  array->size = *size;
  array->stride = contiguous_strides(fortran_order ? Dims(size->rbegin(), size->rend()) : *size);
  if (fortran_order) std::ranges::reverse(array->stride);
  return array;
}

std::optional<NumpyArray> transposed_array(const NumpyArray& stored, const Dims& axes) {
  Dims each(stored.size.size());
  std::iota(each.begin(), each.end(), 0);
  if (!std::ranges::is_permutation(axes, each)) return std::nullopt;
  NumpyArray array = stored;
  for (size_t i = 0; i < axes.size(); ++i) {
    array.size[i] = stored.size[axes[i]];
    array.stride[i] = stored.stride[axes[i]];
  }
  return array;
}

// Protocol 5: the data, the dtype, the shape, the order, and for the order 'K' the axes.
std::optional<NumpyArray> array_from_buffer(const Graph& graph, std::span<const Ref> args) {
  if (args.size() < 4) return std::nullopt;
  const std::string_view order = text_or_empty(graph, args[3]);
  std::optional<NumpyArray> array = shaped_array(graph, args[1], args[0], args[2], order == "F");
  if (!array || order != "K" || args.size() < 5) return array;
  const std::optional<Dims> axes = natural_numbers(graph, args[4]);
  return axes ? transposed_array(*array, *axes) : std::nullopt;
}

// A version, the shape, the dtype, whether the order is Fortran's, and the data. A subclass may add
// more. Empty for what is no array.
std::span<const Ref> array_state(const Graph& graph, Ref ref) {
  const std::optional<NumpyRecipe> recipe = numpy_recipe(graph, ref);
  const std::span<const Ref> state = tuple_items(graph, recipe ? recipe->state : Ref{});
  return state.size() >= 5 ? state : std::span<const Ref>();
}

class BorrowedBlob final : public Blob {
 public:
  explicit BorrowedBlob(std::string_view bytes) : bytes_(bytes) {}

  uint64_t size() const override { return bytes_.size(); }
  void read(uint64_t offset, std::span<char> out) const override {
    bytes_.copy(out.data(), out.size(), offset);
  }

 private:
  std::string_view bytes_;
};

// Bytes below protocol 3 stay a call where their text is empty or shared. This gives that text.
Ref encoded_text(const Graph& graph, Ref data) {
  const auto* call = graph.get_if<Object>(data);
  if (call == nullptr || !graph.is_global(call->callable, "_codecs", "encode")) return {};
  const std::span<const Ref> args = tuple_items(graph, call->args);
  return args.size() == 2 && text_or_empty(graph, args[1]) == "latin1" ? args[0] : Ref{};
}

// Null for what is no bytes.
BlobPtr array_bytes(const Graph& graph, Ref data, uint64_t expected) {
  if (const auto* bytes = graph.get_if<Bytes>(data))
    return std::make_shared<BorrowedBlob>(bytes->data);
  if (const auto* bytes = graph.get_if<ByteArray>(data))
    return std::make_shared<BorrowedBlob>(bytes->data);
  const auto* text = graph.get_if<Str>(data);
  // Python 2's str is loaded as text whenever its bytes happen to be UTF-8.
  if (text != nullptr && text->text.size() == expected)
    return std::make_shared<BorrowedBlob>(text->text);
  if (text == nullptr) text = graph.get_if<Str>(encoded_text(graph, data));
  std::optional<std::string> bytes = text != nullptr ? utf8_to_latin1(text->text) : std::nullopt;
  return bytes ? memory_blob(std::move(*bytes)) : nullptr;
}

Ref array_storage(Graph& graph, const NumpyArray& array, uint64_t expected, ArrayStorages& known) {
  const size_t parts = array.dtype.starts_with("complex") ? 2 : 1;
  const size_t swapped = array.big_endian ? array.itemsize / parts : 1;
  const Ref text = encoded_text(graph, array.data);
  Ref& storage = known[{text ? text : array.data, expected, swapped}];
  if (storage) return storage;
  BlobPtr data = array_bytes(graph, array.data, expected);
  if (!data || data->size() != expected) {
    throw Error::invalid(
        "pickle.build",
        fmt::format("a numpy array of {} {} elements needs {} bytes, and has {}",
                    element_count(array.size), array.dtype, expected, data ? data->size() : 0));
  }
  return storage = graph.add(Storage{swap_byte_order(std::move(data), swapped)});
}

}  // namespace

std::optional<NumpyRecipe> numpy_recipe(const Graph& graph, Ref ref) {
  const auto* call = graph.get_if<Object>(ref);
  if (call == nullptr) return std::nullopt;
  // dill wraps the reduction in a call of its own, so as to add the array's attributes.
  const std::span<const Ref> given = tuple_items(graph, call->args);
  const bool by_dill =
      graph.is_global(call->callable, "dill._dill", "_create_array") && given.size() == 4;
  const Ref function = by_dill ? given[0] : call->callable;
  if (!is_numpy_function(graph, function, "_reconstruct") &&
      !is_numpy_function(graph, function, "_mareconstruct"))
    return std::nullopt;
  if (!by_dill) return NumpyRecipe{call->args, call->state};
  return NumpyRecipe{given[1], given[2], given[3] != Graph::none() ? given[3] : Ref{}};
}

std::optional<NumpyArray> as_numpy_array(const Graph& graph, Ref ref) {
  if (const Object* call = numpy_call(graph, ref, "_frombuffer"))
    return array_from_buffer(graph, tuple_items(graph, call->args));
  const std::span<const Ref> state = array_state(graph, ref);
  if (state.empty()) return std::nullopt;
  const auto* number = graph.get_if<Int>(state[3]);
  const bool fortran = number != nullptr ? number->value != 0 : state[3] == Graph::boolean(true);
  return shaped_array(graph, state[2], state[4], state[1], fortran);
}

std::optional<NumpyArray> as_numpy_scalar(const Graph& graph, Ref ref) {
  const Object* call = numpy_call(graph, ref, "scalar");
  const std::span<const Ref> args = tuple_items(graph, call != nullptr ? call->args : Ref{});
  return args.size() == 2 ? numpy_element(graph, args[0], args[1]) : std::nullopt;
}

std::span<const Ref> numpy_objects(const Graph& graph, Ref ref) {
  const std::span<const Ref> state = array_state(graph, ref);
  const auto* list = state.empty() ? nullptr : graph.get_if<List>(state[4]);
  return list != nullptr ? list->items : std::span<const Ref>();
}

Ref add_as_tensor(Graph& graph, const NumpyArray& array, ArrayStorages* known) {
  const uint64_t expected = saturating_product(element_count(array.size), array.itemsize);
  const std::optional<DType> dtype = dtype_named(array.dtype);
  ArrayStorages none;
  Tensor tensor{.storage = array_storage(graph, array, expected, known != nullptr ? *known : none),
                .dtype = dtype.value_or(DType::UInt8),
                .size = array.size,
                .stride = array.stride};
  if (!dtype) {
    const auto width = static_cast<int64_t>(array.itemsize);
    for (int64_t& stride : tensor.stride) stride = expected == 0 ? 0 : stride * width;
    tensor.size.push_back(width);
    tensor.stride.push_back(1);
  }
  return graph.add(std::move(tensor));
}

}  // namespace ptspec
