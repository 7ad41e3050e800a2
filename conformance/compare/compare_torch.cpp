#include <fmt/format.h>

#include "conformance/compare/compare_elements.h"
#include "conformance/compare/comparer.h"
#include "conformance/support/element_text.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/torch/dtype.h"
#include "reference/torch/extent.h"
#include "reference/torch/values.h"

namespace ptspec {
namespace {

Tensor flat_tensor(Ref storage, DType dtype, int64_t offset, int64_t count) {
  return {.storage = storage, .dtype = dtype, .offset = offset, .size = {count}, .stride = {1}};
}

int64_t storage_size(const Graph& graph, Ref storage) {
  return static_cast<int64_t>(graph.get<Storage>(storage).data->size());
}

Tensor bytes_as_tensor(const Graph& graph, Ref storage) {
  return flat_tensor(storage, DType::UInt8, 0, storage_size(graph, storage));
}

// A quantised storage has no quantiser, so it is shown by its bytes.
Tensor elements_as_tensor(const Graph& graph, const TypedStorage& typed) {
  const DTypeInfo& facts = info(typed.dtype);
  if (facts.route == Route::Quantized) return bytes_as_tensor(graph, typed.storage);
  if (typed.view)
    return flat_tensor(typed.storage, typed.dtype, typed.view->offset, typed.view->size);
  return flat_tensor(typed.storage, typed.dtype, 0,
                     storage_size(graph, typed.storage) / facts.itemsize);
}

int64_t offset_in_storage(const Tensor& tensor) {
  return tensor.offset + (tensor.view ? tensor.view->offset : 0);
}

bool are_laid_out_alike(const Tensor& a, const Tensor& b) {
  return offset_in_storage(a) == offset_in_storage(b) && a.stride == b.stride && a.conj == b.conj &&
         a.neg == b.neg;
}

}  // namespace

bool Comparer::same_torch_value(Ref a, Ref b) {
  const auto same_as = [&]<class T>(const T& value) { return same_value(value, b_.get<T>(b)); };
  switch (a_.kind(a)) {
    case Kind::Storage:
      return same_place(a, b) && same_storage(a, b);
    case Kind::TypedStorage:
      return same_as(a_.get<TypedStorage>(a));
    case Kind::Tensor:
      return same_as(a_.get<Tensor>(a));
    case Kind::MetaTensor:
      return same_as(a_.get<MetaTensor>(a));
    case Kind::SparseTensor:
      return same_as(a_.get<SparseTensor>(a));
    case Kind::NestedTensor:
      return same_as(a_.get<NestedTensor>(a));
    case Kind::WrapperTensor:
      return same_as(a_.get<WrapperTensor>(a));
    case Kind::Parameter:
      return same_as(a_.get<Parameter>(a));
    case Kind::Subclassed:
      return same_as(a_.get<Subclassed>(a));
    case Kind::Size:
      return same_dims("size", a_.get<Size>(a).dims, b_.get<Size>(b).dims);
    case Kind::Device:
      return a_.get<Device>(a).type == b_.get<Device>(b).type &&
             a_.get<Device>(a).index == b_.get<Device>(b).index;
    default:
      return a_.get<Layout>(a).name == b_.get<Layout>(b).name;
  }
}

template <class T>
bool Comparer::same_form(const T& a, const T& b) {
  return agree("dtype", to_string(a.dtype), to_string(b.dtype)) &&
         same_dims("shape", a.size, b.size) &&
         same_flag("requires_grad", a.requires_grad, b.requires_grad) &&
         (sameness_ < Sameness::Layout || same_dims("strides", a.stride, b.stride));
}

bool Comparer::same_storage(Ref a, Ref b) {
  return agree("a storage of bytes:", std::to_string(storage_size(a_, a)),
               std::to_string(storage_size(b_, b))) &&
         same_elements(bytes_as_tensor(a_, a), bytes_as_tensor(b_, b));
}

// A load cannot tell empty storages apart from each other, so their sharing does not count.
bool Comparer::same_place(Ref storage_a, Ref storage_b) {
  const bool empty = storage_size(a_, storage_a) == 0 && storage_size(b_, storage_b) == 0;
  if (!empty && !same_sharing(storage_a, storage_b, "storage")) return false;
  return sameness_ < Sameness::Layout || agree("device", repr(a_.get<Storage>(storage_a).location),
                                               repr(b_.get<Storage>(storage_b).location));
}

bool Comparer::same_value(const TypedStorage& a, const TypedStorage& b) {
  const Tensor x = elements_as_tensor(a_, a);
  const Tensor y = elements_as_tensor(b_, b);
  return agree("dtype", to_string(a.dtype), to_string(b.dtype)) && same_value(x, y);
}

bool Comparer::same_value(const Tensor& a, const Tensor& b) {
  if (!measuring_ && !same_field(".metadata", a.metadata, b.metadata)) return false;
  if (measuring_ && info(a.dtype).packing == 1 && info(b.dtype).packing == 1)
    return same_measured(a, b);
  if (!same_form(a, b) || !same_quantizer(a, b)) return false;
  // Packed elements have no bytes of their own, so they are the same only if their layout is.
  const bool packed = info(a.dtype).packing != 1;
  return (packed || same_elements(a, b)) && same_place(a.storage, b.storage) &&
         ((!packed && sameness_ < Sameness::Layout) || same_view(a, b));
}

bool Comparer::same_measured(const Tensor& a, const Tensor& b) {
  if (!same_dims("shape", a.size, b.size)) return false;
  if (a.dtype == b.dtype) return same_elements(a, b) && same_quantizer(a, b);
  agree("dtype", to_string(a.dtype), to_string(b.dtype));
  if (a.quantizer || b.quantizer) return false;
  spend_bytes(logical_size(a));
  return differ(difference_.message + "; " +
                compare_elements(a, b, true).value_or("the elements are equal"));
}

bool Comparer::same_view(const Tensor& a, const Tensor& b) {
  return agree("offset", std::to_string(offset_in_storage(a)),
               std::to_string(offset_in_storage(b))) &&
         same_dims("strides", a.stride, b.stride) && same_flag("conj bit", a.conj, b.conj) &&
         same_flag("neg bit", a.neg, b.neg) && same_field(".storage", a.storage, b.storage);
}

bool Comparer::same_quantizer(const Tensor& a, const Tensor& b) {
  if (!a.quantizer || !b.quantizer) return true;  // The dtypes are the same, so neither has one.
  const auto axis = [](const Quantizer& q) { return q.axis ? std::to_string(*q.axis) : "none"; };
  return agree("channel axis", axis(*a.quantizer), axis(*b.quantizer)) &&
         same_field(".scale", a.quantizer->scale, b.quantizer->scale) &&
         same_field(".zero_point", a.quantizer->zero_point, b.quantizer->zero_point);
}

void Comparer::spend_bytes(uint64_t count) {
  bytes_spent_ = saturating_sum(bytes_spent_, count);
  if (bytes_spent_ <= most_bytes_) return;
  throw kExpansionLimit.passed(
      fmt::format("the tensors expand past the limit of {} bytes of elements", most_bytes_));
}

bool Comparer::have_equal_bytes(Ref storage_a, Ref storage_b) {
  const Blob& a = *a_.get<Storage>(storage_a).data;
  const Blob& b = *b_.get<Storage>(storage_b).data;
  if (a.size() != b.size()) return false;
  const auto [known, is_new] = equal_bytes_.try_emplace({storage_a, storage_b});
  if (!is_new) return known->second;
  spend_bytes(a.size());
  return known->second = !compare_elements(bytes_as_tensor(a_, storage_a),
                                           bytes_as_tensor(b_, storage_b), false);
}

std::optional<std::string> Comparer::compare_elements(const Tensor& a, const Tensor& b, bool all) {
  ValueReader in_a(a_, a, &cache_a_);
  ValueReader in_b(b_, b, &cache_b_);
  return all ? all_differences(in_a, in_b, a, b) : first_difference(in_a, in_b, a);
}

bool Comparer::same_elements(const Tensor& a, const Tensor& b) {
  // Many views of one storage, or one that is expanded, then cost no more than the storage.
  if (are_laid_out_alike(a, b) && have_equal_bytes(a.storage, b.storage)) return true;
  spend_bytes(logical_size(a));
  std::optional<std::string> message = compare_elements(a, b, measuring_);
  return !message || differ(std::move(*message));
}

bool Comparer::same_value(const MetaTensor& a, const MetaTensor& b) { return same_form(a, b); }

bool Comparer::same_value(const SparseTensor& a, const SparseTensor& b) {
  return agree("layout", a.layout, b.layout) && same_dims("shape", a.size, b.size) &&
         same_items(a.parts, b.parts, ".parts") &&
         (sameness_ < Sameness::Layout || same_flag("coalesced", a.coalesced, b.coalesced));
}

bool Comparer::same_value(const NestedTensor& a, const NestedTensor& b) {
  return same_field(".buffer", a.buffer, b.buffer) && same_field(".sizes", a.sizes, b.sizes) &&
         same_field(".strides", a.strides, b.strides) &&
         same_field(".offsets", a.offsets, b.offsets);
}

bool Comparer::same_value(const WrapperTensor& a, const WrapperTensor& b) {
  if (!same_field(".type", a.type, b.type) || !same_form(a, b) ||
      !agree("layout", a.layout, b.layout))
    return false;
  return sameness_ < Sameness::Layout ||
         (agree("offset", std::to_string(a.offset), std::to_string(b.offset)) &&
          same_field(".device", a.device, b.device));
}

// To whoever reads the message, a Parameter or a subclass is the tensor inside it.
bool Comparer::same_value(const Parameter& a, const Parameter& b) {
  return same(a.data, b.data) && same_flag("requires_grad", a.requires_grad, b.requires_grad) &&
         same_attributes(a.state, b.state);
}

bool Comparer::same_value(const Subclassed& a, const Subclassed& b) {
  return same_field(".type", a.type, b.type) && same(a.tensor, b.tensor) &&
         same_attributes(a.state, b.state);
}

bool Comparer::same_dims(std::string_view what, const Dims& a, const Dims& b) {
  spend(a.size() / 16);
  return a == b || agree(what, show_shape(a), show_shape(b));
}

bool Comparer::same_flag(std::string_view what, bool a, bool b) {
  return agree(what, a ? "True" : "False", b ? "True" : "False");
}

}  // namespace ptspec
