// Python for tensors, storages and torch's small values.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "conformance/shrink/data.h"
#include "conformance/shrink/literals.h"
#include "conformance/shrink/python_writer.h"
#include "conformance/shrink/storages.h"
#include "reference/support/text.h"
#include "reference/torch/dtype.h"
#include "reference/torch/extent.h"
#include "reference/torch/values.h"

namespace ptspec::shrink {
namespace {

// In brief, `t` stands for a matrix or a vector with sizes up to this.
constexpr int64_t kLargestBriefSize = 4;

// How a person would get the view from a tensor of rank 1 that covers its storage.
std::string view_source(const Tensor& tensor, uint64_t stored, bool brief) {
  const int64_t offset = tensor.offset + (tensor.view ? tensor.view->offset : 0);
  const auto span = static_cast<int64_t>(extent(tensor));
  const Dims& size = tensor.size;
  const std::string range =
      fmt::format("{}:{}", offset == 0 ? "" : std::to_string(offset),
                  std::cmp_equal(offset + span, stored) ? "" : std::to_string(offset + span));
  const std::string slice = range == ":" ? "" : '[' + range + ']';
  const auto view = [&](const Dims& dims) {
    const auto is_small = [](int64_t length) { return length >= 2 && length <= kLargestBriefSize; };
    const bool implied =
        brief && slice.empty() && dims.size() == 2 && std::ranges::all_of(dims, is_small);
    if (dims.size() == 1 || implied) return std::string();
    return dims.empty() ? ".view(())" : fmt::format(".view({})", fmt::join(dims, ", "));
  };
  if (span > 0 && is_row_major(tensor)) return slice + view(size);
  if (span > 1 && size.size() == 1) return fmt::format("[{}:{}]", range, tensor.stride[0]);
  if (size.size() == 2 && size[0] > 1 && size[1] > 1 && tensor.stride == Dims{1, size[0]}) {
    return slice + view({size[1], size[0]}) + ".t()";
  }
  return fmt::format(".as_strided({}, {}, {})", tuple_literal(size), tuple_literal(tensor.stride),
                     offset);
}

std::string storage_in_brief(uint64_t count, DType dtype) {
  std::string base = count > static_cast<uint64_t>(kLargestBriefSize * kLargestBriefSize)
                         ? fmt::format("torch.ones({})", count)
                         : "t";
  if (dtype == DType::Float32) return base;
  const bool converts = info(dtype).number != Number::Opaque && dtype != DType::Float4E2M1FNx2;
  return fmt::format("{}.{}(torch.{})", base, converts ? "to" : "view", info(dtype).name);
}

}  // namespace

// A tensor of rank 1 that covers the storage.
std::string PythonWriter::of_storage(Ref ref, DType dtype) {
  const std::string_view name = info(dtype).name;
  if (const auto known = storage_dtypes_.find(ref); known != storage_dtypes_.end()) {
    return names_.at(ref) + (known->second == dtype ? "" : fmt::format(".view(torch.{})", name));
  }
  const auto& storage = graph_.get<Storage>(ref);
  const uint64_t count = storage.data->size() / info(dtype).itemsize;
  std::string source = counting_source(*storage.data, dtype).value_or("");
  if (count == 0) {
    source = fmt::format("torch.empty(0, dtype=torch.{})", name);
  } else if (line_ == Detail::Brief) {
    source = storage_in_brief(count, dtype);
  } else if (source.empty()) {
    constexpr uint64_t kMostInALine = 256;
    source = fmt::format("torch.frombuffer(bytearray.fromhex('{}'), dtype=torch.{})",
                         to_hex(storage.data->read(0, std::min(line_ ? kMostInALine : UINT64_MAX,
                                                               count * info(dtype).itemsize))),
                         name);
  }
  const bool on_cpu = storage.location == "cpu";
  if (line_ && !on_cpu) source += fmt::format(".to({})", str_literal(storage.location));
  if (uses_[ref] == 1 && (on_cpu || line_)) return source;
  storage_dtypes_[ref] = dtype;
  source = assign(ref, source);
  if (on_cpu) return source;
  // torch computes a tag that has an index anew at each use.
  const bool computed = storage.location.find(':') != std::string::npos;
  const std::string literal = str_literal(storage.location);
  locations_.push_back(fmt::format("{}.untyped_storage()._cdata: lambda: {}", source,
                                   computed ? "str().join([" + literal + ", ''])" : literal));
  return source;
}

std::string PythonWriter::typed_storage(Ref storage, DType dtype) {
  const bool is_quantized = info(dtype).route == Route::Quantized;
  const std::string base = of_storage(storage, is_quantized ? DType::UInt8 : dtype);
  if (!is_quantized) return base + ".storage()";
  return fmt::format("torch.TypedStorage(wrap_storage={}.untyped_storage(), dtype=torch.{})", base,
                     info(dtype).name);
}

std::string PythonWriter::of_quantized(const Tensor& tensor) {
  if (line_) return fmt::format("quantize(t, torch.{})", info(tensor.dtype).name);
  const Quantizer& quantizer = tensor.quantizer.value();
  const std::string storage = typed_storage(tensor.storage, tensor.dtype);
  return fmt::format(
      "torch._utils._rebuild_qtensor({}, {}, {}, {}, (torch.per_{}_affine, {}{}), False, None)",
      storage, tensor.offset, tuple_literal(tensor.size), tuple_literal(tensor.stride),
      quantizer.axis ? "channel" : "tensor", joined({quantizer.scale, quantizer.zero_point}),
      quantizer.axis ? fmt::format(", {}", *quantizer.axis) : "");
}

std::string PythonWriter::of_tensor(const Tensor& tensor) {
  if (tensor.quantizer) return of_quantized(tensor);
  const uint64_t bytes = graph_.get<Storage>(tensor.storage).data->size();
  const std::string view =
      view_source(tensor, bytes / info(tensor.dtype).itemsize, line_ == Detail::Brief);
  std::string source = of_storage(tensor.storage, tensor.dtype);
  // Two tensors on one storage are still two objects.
  source += view.empty() && uses_[tensor.storage] > 1 ? "[:]" : view;
  if (tensor.conj) source += ".conj()";
  if (tensor.neg) source += "._neg_view()";
  if (tensor.requires_grad) source += ".requires_grad_()";
  return source;
}

std::string PythonWriter::of_other_form(Ref ref) {
  if (const auto* meta = graph_.get_if<MetaTensor>(ref)) {
    return fmt::format("torch.empty_strided({}, {}, dtype=torch.{}, device='meta'){}",
                       tuple_literal(meta->size), tuple_literal(meta->stride),
                       info(meta->dtype).name, meta->requires_grad ? ".requires_grad_()" : "");
  }
  if (const auto* sparse = graph_.get_if<SparseTensor>(ref)) {
    if (line_ == Detail::Brief) return fmt::format("t.to_sparse(layout=torch.{})", sparse->layout);
    return fmt::format("torch.{}_tensor({}, {}{})", sparse->layout, joined(sparse->parts),
                       tuple_literal(sparse->size),
                       sparse->layout != "sparse_coo" ? ""
                       : sparse->coalesced            ? ", is_coalesced=True"
                                                      : ", is_coalesced=False");
  }
  if (const auto* nested = graph_.get_if<NestedTensor>(ref)) {
    if (line_ == Detail::Brief) return "torch.nested.nested_tensor([t])";
    return fmt::format("torch._nested_view_from_buffer({})",
                       joined({nested->buffer, nested->sizes, nested->strides, nested->offsets}));
  }
  const auto& wrapper = graph_.get<WrapperTensor>(ref);
  const std::string type = of_global(wrapper.type);
  helpers_.insert(
      "class Wrapper(torch.Tensor):\n"
      "    __torch_function__ = torch._C._disabled_torch_function_impl\n"
      "    __torch_dispatch__ = classmethod(lambda *_, **__: NotImplemented)\n\n");
  return fmt::format("torch.Tensor._make_wrapper_subclass({}, {}, {}, dtype=torch.{})", type,
                     tuple_literal(wrapper.size), tuple_literal(wrapper.stride),
                     info(wrapper.dtype).name);
}

std::string PythonWriter::of_torch(Ref ref) {
  if (graph_.kind(ref) == Kind::Global) return of_global(ref);
  if (graph_.kind(ref) == Kind::Storage)
    return of_storage(ref, DType::UInt8) + ".untyped_storage()";
  if (const auto* typed = graph_.get_if<TypedStorage>(ref)) {
    return typed_storage(typed->storage, typed->dtype);
  }
  if (const auto* tensor = graph_.get_if<Tensor>(ref)) return of_tensor(*tensor);
  if (const auto* layout = graph_.get_if<Layout>(ref)) {
    return fmt::format("getattr(torch, {})", str_literal(layout->name));
  }
  if (const auto* size = graph_.get_if<Size>(ref)) {
    return "torch.Size(" + tuple_literal(size->dims) + ")";
  }
  if (const auto* device = graph_.get_if<Device>(ref)) {
    const std::string index = device->index ? fmt::format(", {}", *device->index) : "";
    return "torch.device(" + str_literal(device->type) + index + ")";
  }
  if (const auto* parameter = graph_.get_if<Parameter>(ref)) {
    return fmt::format("torch.nn.Parameter({}{})", expression(parameter->data),
                       parameter->requires_grad ? "" : ", requires_grad=False");
  }
  const auto* subclassed = graph_.get_if<Subclassed>(ref);
  if (subclassed == nullptr) return of_other_form(ref);
  std::string tensor = expression(subclassed->tensor);
  if (graph_.is_global(subclassed->type, "torch", "Tensor") ||
      graph_.kind(subclassed->tensor) == Kind::WrapperTensor) {
    return tensor;
  }
  return fmt::format("{}.as_subclass({})", tensor, of_global(subclassed->type));
}

}  // namespace ptspec::shrink
