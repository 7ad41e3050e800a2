// The tagged forms of torch's values.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "conformance/description/elements.h"
#include "conformance/description/read_storage.h"
#include "conformance/description/reader.h"
#include "conformance/support/torch_names.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/torch/dtype.h"
#include "reference/torch/sparse.h"
#include "reference/torch/values.h"

namespace ptspec::description {
namespace {

int64_t read_count(const Json& json) {
  if (json.integer() < 0) json.fail("this number cannot be negative");
  return json.integer();
}

Dims read_dims(const Json& array, int64_t (*read)(const Json&) = read_count) {
  Dims dims;
  for (const Json& item : array.items()) dims.push_back(read(item));
  array.blame([&] { check_rank(dims.size()); });
  return dims;
}

int64_t read_any_integer(const Json& json) { return json.integer(); }

Dims read_stride(const Json& object, const Dims& shape) {
  const auto given = object.find("stride");
  if (!given) return object.blame([&] { return contiguous_strides(shape); });
  Dims stride = read_dims(*given, read_any_integer);
  if (stride.size() != shape.size()) {
    given->fail(fmt::format("{} strides for {} dimensions", stride.size(), shape.size()));
  }
  return stride;
}

int64_t read_offset(const Json& object) {
  const auto offset = object.find("offset");
  return offset ? read_count(*offset) : 0;
}

std::optional<StorageView> read_view(const Json& object) {
  const auto view = object.find("view");
  if (!view) return std::nullopt;
  view->allow_only("key offset size");
  return StorageView{view->at("key").python_text(), read_offset(*view),
                     read_count(view->at("size"))};
}

// A tensor that is still being read has no parts yet.
bool is_unfinished(const Graph& graph, Ref ref) {
  if (const auto* sparse = graph.get_if<SparseTensor>(ref)) return sparse->parts.empty();
  if (const auto* nested = graph.get_if<NestedTensor>(ref)) return !nested->buffer;
  const auto* subclassed = graph.get_if<Subclassed>(ref);
  return subclassed != nullptr && (!subclassed->tensor || is_unfinished(graph, subclassed->tensor));
}

// The parts of an instance of a subclass are of that class too.
Ref read_part(Reader& reader, const Json& json) {
  const Ref ref = reader.value(
      json,
      {Kind::Tensor, Kind::MetaTensor, Kind::SparseTensor, Kind::NestedTensor, Kind::Subclassed},
      "a tensor that is not a parameter");
  if (is_unfinished(reader.graph, ref)) json.fail("a tensor cannot be a part of itself");
  return ref;
}

// check_tensor() judges the kinds of its values.
std::optional<Quantizer> read_quantizer(Reader& reader, const Json& object) {
  const auto json = object.find("quantizer");
  if (!json) return std::nullopt;
  json->allow_only("scale zero_point axis");
  const Json scale = json->at("scale");
  Quantizer quantizer{
      scale.is(JsonType::Integer) ? reader.graph.floating(scale.real()) : reader.value(scale),
      reader.value(json->at("zero_point"))};
  if (const auto axis = json->find("axis")) quantizer.axis = axis->integer();
  return quantizer;
}

// As torch.empty_strided(...).copy_(values) does. The gaps hold zeros.
std::string place_elements(const Json& object, const Tensor& tensor, std::string_view elements) {
  constexpr int64_t kFarthest = int64_t{1} << 26;
  const size_t width = info(tensor.dtype).itemsize;
  std::string storage;
  std::vector<bool> filled;
  for (size_t i = 0; i < elements.size() / width; ++i) {
    int64_t place = std::min(tensor.offset, kFarthest);
    auto rest = static_cast<int64_t>(i);
    for (size_t axis = tensor.size.size(); axis-- > 0; rest /= tensor.size[axis]) {
      if (tensor.stride[axis] < 0) object.at("stride").fail("a stride cannot be negative");
      place += rest % tensor.size[axis] * std::min(tensor.stride[axis], kFarthest);
    }
    if (place >= kFarthest)
      object.fail(
          fmt::format("\"values\" cannot lie {} or more elements into a storage", kFarthest));
    const auto at = static_cast<size_t>(place);
    filled.resize(std::max(filled.size(), at + 1));
    storage.resize(filled.size() * width);
    const std::string_view element = elements.substr(i * width, width);
    if (filled[at] && storage.compare(at * width, width, element) != 0) {
      object.at("stride").fail(
          "these strides put two different values at one place in the storage");
    }
    filled[at] = true;
    storage.replace(at * width, width, element);
  }
  return storage;
}

// With a stride or an offset, a flat array that is not the whole shape is the storage to view.
void read_typed_values(Reader& reader, const Json& object, Tensor& tensor) {
  const Json values = object.at("values");
  Elements elements = read_elements(values, tensor.dtype);
  const uint64_t count = element_count(elements.shape);
  const bool is_view = object.find("stride") || object.find("offset");
  const auto shape = object.find("shape");
  tensor.size = shape ? read_dims(*shape) : elements.shape;
  if (elements.shape.size() > 1 && tensor.size != elements.shape) {
    values.fail(
        fmt::format("these nest as [{}], which is not the shape", fmt::join(elements.shape, ", ")));
  }
  if (!is_view && element_count(tensor.size) != count) {
    values.fail(fmt::format("the shape has {} elements, but there are {} values",
                            element_count(tensor.size), count));
  }
  if (is_view && element_count(tensor.size) == count) {
    tensor.offset = read_offset(object);
    tensor.stride = read_stride(object, tensor.size);
    std::string placed = place_elements(object, tensor, elements.bytes);
    if (tensor.size != elements.shape && placed != elements.bytes) {
      values.fail(
          "flat values with these strides may be the tensor or its storage; nest them as the "
          "shape, or put them in \"storages\"");
    }
    elements.bytes = std::move(placed);
  }
  tensor.storage = reader.graph.add(storage_with(memory_blob(std::move(elements.bytes)), object));
}

void read_typed_hex(Reader& reader, const Json& object, Tensor& tensor) {
  const Json hex = object.at("hex");
  const BlobPtr data = hex.hex();
  tensor.size = read_dims(object.at("shape"));
  const bool is_view = object.find("stride") || object.find("offset");
  if (!is_view && info(tensor.dtype).packing == 1 && logical_size(tensor) != data->size()) {
    hex.fail(fmt::format("the shape needs {} bytes, but there are {}", logical_size(tensor),
                         data->size()));
  }
  tensor.storage = reader.graph.add(storage_with(data, object));
}

void read_shape_and_storage(Reader& reader, const Json& object, Tensor& tensor) {
  constexpr std::array<std::string_view, 3> kSources = {"values", "hex", "storage"};
  if (std::ranges::count_if(kSources, [&](auto key) { return object.find(key).has_value(); }) !=
      1) {
    object.fail("a tensor has exactly one of \"values\", \"hex\" and \"storage\"");
  }
  if (object.find("values")) return read_typed_values(reader, object, tensor);
  if (object.find("hex")) return read_typed_hex(reader, object, tensor);
  if (const auto location = object.find("location")) {
    location->fail("the location of a named storage goes in \"storages\"");
  }
  tensor.size = read_dims(object.at("shape"));
  tensor.storage = reader.storage(object.at("storage"));
}

Tensor read_tensor(Reader& reader, const Json& object) {
  Tensor tensor{.dtype = read_dtype_name(object.at("tensor"))};
  read_shape_and_storage(reader, object, tensor);
  tensor.offset = read_offset(object);
  tensor.stride = read_stride(object, tensor.size);
  tensor.requires_grad = object.flag("requires_grad");
  tensor.conj = object.flag("conj");
  tensor.neg = object.flag("neg");
  tensor.view = read_view(object);
  tensor.quantizer = read_quantizer(reader, object);
  tensor.hooks = reader.optional_value(object, "hooks");
  tensor.metadata = reader.optional_value(object, "metadata");
  tensor.constructor = reader.optional_value(object, "constructor");
  object.blame([&] { check_tensor(reader.graph, tensor); });
  return tensor;
}

MetaTensor read_meta_tensor(Reader& /*reader*/, const Json& object) {
  const Dims shape = read_dims(object.at("shape"));
  return {read_dtype_name(object.at("meta_tensor")), shape, read_stride(object, shape),
          object.flag("requires_grad")};
}

SparseTensor read_sparse_tensor(Reader& reader, const Json& object) {
  SparseTensor sparse{.layout = read_torch_name(object.at("sparse_tensor")),
                      .size = read_dims(object.at("shape")),
                      .coalesced = object.flag("coalesced")};
  const auto count = sparse_part_count(sparse.layout);
  if (!count) object.at("sparse_tensor").fail_expecting("a sparse layout, such as sparse_coo");
  const bool coo = sparse.layout == "sparse_coo";
  if (sparse.coalesced && !coo) object.at("coalesced").fail("only sparse_coo has this flag");
  const Json parts = object.at("parts");
  if (parts.items().size() != *count) {
    parts.fail(coo ? "the parts are indices and values"
                   : "the parts are compressed indices, plain indices and values");
  }
  for (const Json& part : parts.items()) sparse.parts.push_back(read_part(reader, part));
  return sparse;
}

NestedTensor read_nested_tensor(Reader& reader, const Json& object) {
  return {read_part(reader, object.at("nested_tensor")), read_part(reader, object.at("sizes")),
          read_part(reader, object.at("strides")), read_part(reader, object.at("offsets"))};
}

WrapperTensor read_wrapper_tensor(Reader& reader, const Json& object) {
  WrapperTensor wrapper{.dtype = read_dtype_name(object.at("wrapper_tensor")),
                        .size = read_dims(object.at("shape")),
                        .offset = read_offset(object),
                        .requires_grad = object.flag("requires_grad")};
  wrapper.stride = read_stride(object, wrapper.size);
  if (const auto layout = object.find("layout")) wrapper.layout = read_torch_name(*layout);
  wrapper.type = reader.callable(object.at("type"));
  wrapper.device = reader.value(object.at("device"), {Kind::Device}, "a device");
  return wrapper;
}

Parameter read_parameter(Reader& reader, const Json& object) {
  Parameter parameter{.requires_grad = object.flag("requires_grad", true)};
  parameter.data = reader.value(object.at("parameter"),
                                {Kind::Tensor, Kind::MetaTensor, Kind::SparseTensor,
                                 Kind::NestedTensor, Kind::WrapperTensor, Kind::Subclassed},
                                "a tensor that is not a parameter");
  parameter.hooks = reader.optional_value(object, "hooks");
  parameter.state = reader.optional_value(object, "state");
  object.blame([&] { check_parameter(reader.graph, parameter); });
  return parameter;
}

Subclassed read_subclassed(Reader& reader, const Json& object) {
  Subclassed subclassed;
  subclassed.tensor = reader.value(
      object.at("subclassed"),
      {Kind::Tensor, Kind::MetaTensor, Kind::SparseTensor, Kind::NestedTensor, Kind::WrapperTensor},
      "a tensor that is neither a parameter nor subclassed");
  subclassed.type = reader.callable(object.at("type"));
  subclassed.state = reader.optional_value(object, "state");
  return subclassed;
}

Ref read_untyped_storage(Reader& reader, const Json& object) {
  return reader.storage(object.at("untyped_storage"));
}

TypedStorage read_typed_storage(Reader& reader, const Json& object) {
  TypedStorage typed{reader.storage(object.at("storage")),
                     read_dtype_name(object.at("typed_storage")), read_view(object)};
  const uint64_t elements =
      reader.graph.get<Storage>(typed.storage).data->size() / info(typed.dtype).itemsize;
  if (typed.view) object.at("view").blame([&] { check_view(*typed.view, elements); });
  return typed;
}

Size read_size(Reader& /*reader*/, const Json& object) {
  return {read_dims(object.at("size"), read_any_integer)};
}

Device read_any_device(const Json& object) {
  const Json type = object.at("device");
  Device device{.type = type.python_text()};
  if (const auto index = object.find("index")) device.index = index->integer();
  const size_t colon = device.type.find(':');
  if (colon == std::string::npos || !type.is(JsonType::String)) return device;
  const char* end = device.type.data() + device.type.size();
  int64_t index = 0;
  const auto parsed = std::from_chars(device.type.data() + colon + 1, end, index);
  if (device.index || parsed.ptr != end || parsed.ec != std::errc()) {
    type.fail_expecting(R"(a device such as "cpu" or "cuda:0", with one index)");
  }
  return {device.type.substr(0, colon), index};
}

void require_among(const Json& json, std::string_view name,
                   std::span<const std::string_view> known) {
  if (std::ranges::count(known, name) != 0) return;
  json.fail(fmt::format("torch knows no {}; it has {}", repr(name), fmt::join(known, ", ")));
}

Device read_device(Reader& reader, const Json& object) {
  Device device = read_any_device(object);
  if (reader.is_dump) return device;
  require_among(object.at("device"), device.type, kDeviceTypes);
  if (device.index.value_or(0) < 0) object.fail("the index of a device cannot be negative");
  return device;
}

Ref read_dtype(Reader& reader, const Json& object) {
  return dtype_global(reader.graph, read_dtype_name(object.at("dtype")));
}

Ref read_layout(Reader& reader, const Json& object) {
  const std::string name = read_torch_name(object.at("layout"));
  if (!reader.is_dump) require_among(object.at("layout"), name, kLayoutNames);
  return reader.graph.layout(name);
}

constexpr auto kTorchForms = std::to_array<Form>({
    {"tensor shape values hex storage offset stride requires_grad conj neg location quantizer view "
     "hooks metadata constructor",
     new_object<read_tensor>},
    {"parameter requires_grad state hooks", new_object<read_parameter>},
    {"subclassed type state", new_object<read_subclassed>},
    {"meta_tensor shape stride requires_grad", new_object<read_meta_tensor>},
    {"sparse_tensor shape parts coalesced", new_object<read_sparse_tensor>},
    {"nested_tensor sizes strides offsets", new_object<read_nested_tensor>},
    {"wrapper_tensor type shape stride offset layout device requires_grad",
     new_object<read_wrapper_tensor>},
    {"untyped_storage", any_object<read_untyped_storage>},
    {"typed_storage storage view", new_object<read_typed_storage>},
    {"size", new_object<read_size>},
    {"device index", new_object<read_device>},
    {"dtype", any_object<read_dtype>},
    {"layout", any_object<read_layout>},
});

}  // namespace

std::span<const Form> torch_forms() { return kTorchForms; }

}  // namespace ptspec::description
