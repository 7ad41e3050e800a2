#include "conformance/shrink/arrays.h"

#include <algorithm>

#include "conformance/shrink/data.h"
#include "reference/torch/dtype.h"
#include "reference/torch/numpy.h"
#include "reference/torch/values.h"

namespace ptspec::shrink {
namespace {

// Null for a list, and for bytes that stayed a call.
const std::string* array_bytes_in(const Graph& graph, Ref data) {
  if (const auto* bytes = graph.get_if<Bytes>(data)) return &bytes->data;
  if (const auto* bytes = graph.get_if<ByteArray>(data)) return &bytes->data;
  const auto* python2 = graph.get_if<Str>(data);
  return python2 != nullptr ? &python2->text : nullptr;
}

std::string neutral_array_data(const ArrayParts& array, uint64_t count) {
  if (array.dtype) return counting_data(*array.dtype, count)->read_all();
  // Zeros are valid in every dtype, even as text.
  return std::string(count == 0 ? 0 : array.bytes / element_count(array.shape) * count, '\0');
}

}  // namespace

std::optional<ArrayParts> array_parts(const Graph& graph, Ref ref) {
  const auto* call = graph.get_if<Object>(ref);
  const auto* function = call != nullptr ? graph.get_if<Global>(call->callable) : nullptr;
  if (function == nullptr || function->name == "_mareconstruct") return std::nullopt;
  const std::optional<NumpyRecipe> recipe = numpy_recipe(graph, ref);
  if (!recipe && (function->name != "_frombuffer" || !function->module.starts_with("numpy.")))
    return std::nullopt;
  ArrayParts array = recipe ? ArrayParts{recipe->state, 1, 4} : ArrayParts{call->args, 2, 0};
  const auto* fields = graph.get_if<Tuple>(array.tuple);
  if (fields == nullptr || fields->items.size() <= std::max(array.shape_index, array.data_index)) {
    return std::nullopt;
  }
  const auto* shape = graph.get_if<Tuple>(fields->items[array.shape_index]);
  if (shape == nullptr) return std::nullopt;
  for (const Ref item : shape->items) {
    const auto* size = graph.get_if<Int>(item);
    if (size == nullptr || size->value < 0) return std::nullopt;
    array.shape.push_back(size->value);
  }
  array.data = fields->items[array.data_index];
  const std::string* bytes = array_bytes_in(graph, array.data);
  if (bytes == nullptr && graph.kind(array.data) != Kind::List) return std::nullopt;
  array.bytes = bytes != nullptr ? bytes->size() : 0;
  const std::optional<NumpyArray> numeric = as_numpy_array(graph, ref);
  if (numeric && array.bytes / numeric->itemsize == element_count(array.shape)) {
    array.dtype = dtype_named(numeric->dtype);
  }
  return array;
}

void reshape_array(Graph& graph, Ref ref, const Dims& shape) {
  const ArrayParts array = array_parts(graph, ref).value();
  const uint64_t count = element_count(shape);
  Ref data;
  if (const auto* objects = graph.get_if<List>(array.data)) {
    std::vector<Ref> first = objects->items;
    first.resize(count, Graph::none());
    data = graph.list(std::move(first));
  } else if (graph.kind(array.data) == Kind::ByteArray) {
    data = graph.add(ByteArray{neutral_array_data(array, count)});
  } else {
    data = graph.add(Bytes{neutral_array_data(array, count)});
  }
  std::vector<Ref> sizes;
  for (const int64_t size : shape) sizes.push_back(graph.integer(size));
  const Ref sizes_tuple = graph.tuple(std::move(sizes));
  std::vector<Ref>& fields = graph.edit<Tuple>(array.tuple).items;
  fields[array.shape_index] = sizes_tuple;
  fields[array.data_index] = data;
}

bool has_neutral_data(const Graph& graph, const ArrayParts& array) {
  const std::string* bytes = array_bytes_in(graph, array.data);
  return bytes == nullptr || *bytes == neutral_array_data(array, element_count(array.shape));
}

}  // namespace ptspec::shrink
