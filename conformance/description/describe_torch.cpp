// Printing the forms of torch's values.

#include "conformance/description/describer.h"
#include "reference/torch/dtype.h"

namespace ptspec::description {

void Describer::torch_form(Ref ref) {
  switch (graph_.kind(ref)) {
    case Kind::Tensor:
      return form(graph_.get<Tensor>(ref));
    case Kind::MetaTensor:
      return form(graph_.get<MetaTensor>(ref));
    case Kind::SparseTensor:
      return form(graph_.get<SparseTensor>(ref));
    case Kind::NestedTensor:
      return form(graph_.get<NestedTensor>(ref));
    case Kind::WrapperTensor:
      return form(graph_.get<WrapperTensor>(ref));
    case Kind::Parameter:
      return form(graph_.get<Parameter>(ref));
    case Kind::Subclassed:
      return form(graph_.get<Subclassed>(ref));
    case Kind::Storage:
      return storage_name("untyped_storage", ref);
    case Kind::TypedStorage:
      return form(graph_.get<TypedStorage>(ref));
    case Kind::Size:
      return out_.key("size").dims(graph_.get<Size>(ref).dims);
    case Kind::Device:
      return form(graph_.get<Device>(ref));
    default:
      return out_.key("layout").text(graph_.get<Layout>(ref).name);
  }
}

void Describer::storage_name(std::string_view key, Ref storage) {
  out_.key(key).text(std::to_string(sharing_.storage_name(storage)));
}

void Describer::view(const std::optional<StorageView>& window) {
  if (!window) return;
  out_.key("view").open('{');
  out_.key("key").text(window->key);
  out_.key("offset").integer(window->offset);
  out_.key("size").integer(window->size);
  out_.close();
}

void Describer::form(const Tensor& tensor) {
  out_.key("tensor").text(info(tensor.dtype).name);
  out_.key("shape").dims(tensor.size);
  storage_name("storage", tensor.storage);
  out_.key("offset").integer(tensor.offset);
  out_.key("stride").dims(tensor.stride);
  out_.flag("requires_grad", tensor.requires_grad);
  out_.flag("conj", tensor.conj);
  out_.flag("neg", tensor.neg);
  view(tensor.view);
  if (tensor.quantizer) {
    out_.key("quantizer").open('{');
    if (const auto* whole = graph_.get_if<Int>(tensor.quantizer->scale)) {
      // A bare integer here is read as the float that torch would make of it.
      out_.key("scale").literal(R"({"int": ")" + std::to_string(whole->value) + "\"}");
    } else {
      optional_value("scale", tensor.quantizer->scale);
    }
    optional_value("zero_point", tensor.quantizer->zero_point);
    if (tensor.quantizer->axis) out_.key("axis").integer(*tensor.quantizer->axis);
    out_.close();
  }
  optional_value("hooks", tensor.hooks);
  optional_value("metadata", tensor.metadata);
  optional_value("constructor", tensor.constructor);
}

void Describer::form(const MetaTensor& meta) {
  out_.key("meta_tensor").text(info(meta.dtype).name);
  out_.key("shape").dims(meta.size);
  out_.key("stride").dims(meta.stride);
  out_.flag("requires_grad", meta.requires_grad);
}

void Describer::form(const SparseTensor& sparse) {
  out_.key("sparse_tensor").text(sparse.layout);
  out_.key("shape").dims(sparse.size);
  out_.flag("coalesced", sparse.coalesced);
  out_.key("parts");
  values(sparse.parts);
}

void Describer::form(const NestedTensor& nested) {
  optional_value("nested_tensor", nested.buffer);
  optional_value("sizes", nested.sizes);
  optional_value("strides", nested.strides);
  optional_value("offsets", nested.offsets);
}

void Describer::form(const WrapperTensor& wrapper) {
  out_.key("wrapper_tensor").text(info(wrapper.dtype).name);
  optional_value("type", wrapper.type);
  out_.key("shape").dims(wrapper.size);
  out_.key("stride").dims(wrapper.stride);
  out_.key("offset").integer(wrapper.offset);
  out_.key("layout").text(wrapper.layout);
  optional_value("device", wrapper.device);
  out_.flag("requires_grad", wrapper.requires_grad);
}

void Describer::form(const Parameter& parameter) {
  optional_value("parameter", parameter.data);
  out_.key("requires_grad").literal(parameter.requires_grad ? "true" : "false");
  optional_value("hooks", parameter.hooks);
  optional_value("state", parameter.state);
}

void Describer::form(const Subclassed& subclassed) {
  optional_value("subclassed", subclassed.tensor);
  optional_value("type", subclassed.type);
  optional_value("state", subclassed.state);
}

void Describer::form(const TypedStorage& typed) {
  out_.key("typed_storage").text(info(typed.dtype).name);
  storage_name("storage", typed.storage);
  view(typed.view);
}

void Describer::form(const Device& device) {
  out_.key("device");
  if (device.type.find(':') == std::string::npos) {
    out_.text(device.type);
  } else {
    // As a string it would be read as a type and an index.
    out_.text_as_hex(device.type);
  }
  if (device.index) out_.key("index").integer(*device.index);
}

}  // namespace ptspec::description
