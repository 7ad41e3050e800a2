#include <algorithm>

#include "conformance/check/weights_only/calls.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/torch/dtype.h"
#include "reference/torch/values.h"

namespace ptspec::rules::weights_only {
namespace {

constexpr const char* kArguments = "tensor.arguments";

// Properties of a tensor that no plain value can be assigned to.
constexpr std::string_view kReadOnlyAttributes =
    " H T _base _cdata _version data device dtype grad_fn imag is_cpu is_cuda is_ipu is_leaf "
    "is_maia"
    " is_meta is_mkldnn is_mps is_mtia is_nested is_quantized is_sparse is_sparse_csr is_vulkan"
    " is_xla is_xpu itemsize layout mH mT name nbytes ndim output_nr retains_grad shape ";

bool is_read_only(const std::string& name) {
  return name.size() < 16 && name.find(' ') == std::string::npos &&
         kReadOnlyAttributes.find(' ' + name + ' ') != std::string_view::npos;
}

void set_attributes(Heap& heap, Ref attributes, const char* rule) {
  if (!heap.is_true(attributes) || heap.is_foreign(attributes)) return;
  if (!heap.is_mapping(attributes)) refuse(rule, "the attributes of a tensor are not a dict");
  const std::vector<Ref>& entries = heap.items(attributes);
  heap.spend(entries.size() / 16);
  for (size_t i = 0; i < entries.size(); i += 2) {
    const Ref name = entries[i];
    if (heap.type(name) != Type::Str) refuse(rule, "the name of an attribute is not a string");
    const bool sets_data = heap.text(name) == "data" && heap.is_tensor(entries[i + 1]);
    if (is_read_only(heap.text(name)) && !sets_data) {
      refuse(rule, "a tensor's attribute " + repr(heap.text(name)) + " cannot be set");
    }
  }
}

// A pair has the attributes of the dict and those of the slots.
void set_tensor_state(Heap& heap, Ref state, const char* rule) {
  if (heap.type(state) != Type::Tuple) return set_attributes(heap, state, rule);
  if (heap.items(state).size() != 2) refuse(rule, "the state of a tensor is a tuple, but no pair");
  for (const Ref half : heap.items(state)) set_attributes(heap, half, rule);
}

void set_requires_grad(const Heap& heap, DType dtype, Ref flag) {
  if (flag && heap.type(flag) != Type::Bool) refuse(kArguments, "requires_grad is not a bool");
  const Number number = info(dtype).number;
  if ((!flag || heap.is_true(flag)) && number != Number::Floating && number != Number::Complex) {
    refuse(kArguments, "only a floating or complex tensor can require gradients");
  }
}

void set_math_bits(Heap& heap, DType dtype, Ref bits) {
  constexpr const char* kRule = "tensor.math-bits";
  if (!heap.is_true(bits)) return;
  if (!heap.is_mapping(bits)) refuse(kRule, "the last argument is not a dict");
  const std::vector<Ref>& entries = heap.items(bits);
  heap.spend(entries.size() / 16);
  for (size_t i = 0; i < entries.size(); i += 2) {
    if (heap.type(entries[i]) != Type::Str || heap.type(entries[i + 1]) > Type::Number) {
      refuse(kRule, "the last argument does not map strings to bools");
    }
    if (heap.text(entries[i]) == "conj" && info(dtype).number != Number::Complex) {
      refuse(kRule, "a tensor that is not complex has the conj bit");
    }
  }
}

DType dtype_argument(const Heap& heap, Ref ref) {
  if (!heap.is(ref, Role::DType)) refuse("tensor.dtype", "the dtype argument is not a dtype");
  return heap[ref].dtype;
}

DType storage_dtype(const Heap& heap, Ref ref) {
  if (heap.type(ref) != Type::Storage) refuse(kArguments, "the first argument is not a storage");
  return heap[ref].dtype;
}

void require_shape(const Dims& size, const Dims& stride) {
  if (size.size() != stride.size()) refuse("tensor.strides", "size and stride differ in length");
  if (std::ranges::any_of(size, [](int64_t extent) { return extent < 0; })) {
    refuse("tensor.strides", "a size is negative");
  }
  if (element_count(size) > INT64_MAX) refuse("tensor.bounds", "the number of elements overflows");
}

// Tensor.set_(storage, offset, size, stride)
Ref view_storage(Heap& heap, DType dtype, Arguments args) {
  storage_dtype(heap, args[0]);
  const int64_t offset = heap.integer(args[1], kArguments, "the offset");
  if (offset < 0) refuse("tensor.offset", "the offset is negative");
  const Dims size = heap.dims(args[2], kArguments, "the size");
  const bool given = heap.is_true(args[3]);
  const Dims stride = given ? heap.dims(args[3], kArguments, "the stride") : Dims(size.size());
  require_shape(size, stride);
  const uint64_t end =
      bytes_reached(offset, size, given ? stride : contiguous_strides(size), dtype);
  StorageState& storage = heap.storage(args[0]);
  if (end > storage.bytes) {
    const bool grows = storage.resizable && info(dtype).route != Route::Quantized;
    if (!grows) refuse("tensor.bounds", "the tensor reaches past the end of its storage");
    storage.bytes = end;
  }
  return heap.add_tensor(dtype, {args[0], offset, args[2], given ? args[3] : Ref{}});
}

Ref rebuild_dense(Heap& heap, Arguments args, bool has_dtype) {
  const size_t required = has_dtype ? 7 : 6;
  require_count(args, required, required + 1, kArguments);
  const DType dtype = has_dtype ? dtype_argument(heap, args[6]) : storage_dtype(heap, args[0]);
  const Ref tensor = view_storage(heap, dtype, args);
  set_requires_grad(heap, dtype, args[4]);
  // _rebuild_tensor_v3 sets the flag first, and may then no longer change the tensor in place.
  if (has_dtype && heap.is_true(args[4])) {
    refuse(
        kArguments,
        "torch cannot load a " + std::string(info(dtype).name) + " tensor that requires gradients",
        "detach the tensor before saving it");
  }
  if (args.size() > required) set_math_bits(heap, dtype, args.back());
  return tensor;
}

uint64_t length_of(Heap& heap, Ref values) {
  if (heap.type(values) == Type::List) return heap.items(values).size();
  if (!heap.is_tensor(values) || !heap.tensor(values).size) {
    refuse("tensor.quantized", "scales and zero points must be tensors");
  }
  return element_count(heap.dims(heap.tensor(values).size, kArguments, "the size"));
}

Ref rebuild_quantized(Heap& heap, Arguments args) {
  constexpr const char* kRule = "tensor.quantized";
  require_count(args, 7, 7, kRule);
  const DType dtype = storage_dtype(heap, args[0]);
  if (info(dtype).route != Route::Quantized) refuse(kRule, "the storage is not quantised");
  const std::vector<Ref> quantizer = heap.iterate(args[4], kRule, "the quantiser");
  if (quantizer.size() == 3 && heap.is(quantizer[0], Role::PerTensorScheme)) {
    if (heap.type(quantizer[1]) != Type::Number) heap.integer(quantizer[1], kRule, "the scale");
    heap.integer(quantizer[2], kRule, "the zero point");
  } else if (quantizer.size() == 4 && heap.is(quantizer[0], Role::PerChannelScheme)) {
    const Dims size = heap.dims(args[2], kRule, "the size");
    const auto axis = static_cast<uint64_t>(heap.integer(quantizer[3], kRule, "the axis"));
    if (axis >= size.size()) refuse(kRule, "the axis is not one of the tensor's");
    const auto channels = static_cast<uint64_t>(size[axis]);
    const auto fits = [&](Ref part) {
      return heap.is_foreign(part) || length_of(heap, part) == channels;
    };
    if (!fits(quantizer[1]) || !fits(quantizer[2])) {
      refuse(kRule, "there is not one scale and one zero point for each channel");
    }
  } else {
    refuse(kRule, "the quantiser is of no form that torch loads");
  }
  set_requires_grad(heap, dtype, args[5]);
  return view_storage(heap, dtype, args);
}

// The parts of an instance of a subclass are of that class.
bool has_foreign(const Heap& heap, Arguments parts) {
  return std::ranges::any_of(parts, [&](Ref part) { return heap.is_foreign(part); });
}

void require_tensors(const Heap& heap, Arguments parts, const char* rule) {
  if (std::ranges::all_of(parts, [&](Ref part) { return heap.is_tensor(part); })) return;
  refuse(rule, "a part of the tensor is not a tensor");
}

Ref rebuild_sparse(Heap& heap, Arguments args) {
  constexpr const char* kRule = "tensor.sparse";
  require_count(args, 2, 2, kRule);
  if (heap.type(args[0]) != Type::Layout || !heap.text(args[0]).starts_with("torch.sparse_")) {
    refuse(kRule, "the layout is not a sparse one");
  }
  Composite sparse{heap.text(args[0]), heap.iterate(args[1], kRule, "the second argument")};
  const bool coo = sparse.layout.ends_with("coo");
  require_count(sparse.parts, coo ? 3 : 4, 4, kRule);
  sparse.size = heap.dims(sparse.parts[coo ? 2 : 3], kRule, "the size");
  sparse.coalesced = coo && sparse.parts.size() == 4 && heap.is_true(sparse.parts[3]);
  sparse.parts.resize(coo ? 2 : 3);
  if (has_foreign(heap, sparse.parts)) return heap.add_tensor(DType::Float32);
  require_tensors(heap, sparse.parts, kRule);
  const DType dtype = heap[sparse.parts.back()].dtype;
  heap.spend(8 + sparse.size.size());
  heap.composites.push_back(std::move(sparse));
  return heap.add_tensor(dtype);
}

Ref rebuild_nested(Heap& heap, Arguments args) {
  require_count(args, 4, 4, "tensor.nested");
  if (has_foreign(heap, args)) return heap.add_tensor(DType::Float32);
  require_tensors(heap, args, "tensor.nested");
  heap.spend(8);
  heap.composites.push_back({"nested", {args.begin(), args.end()}});
  return heap.add_tensor(heap[args[0]].dtype);
}

Ref rebuild_meta(Heap& heap, Arguments args) {
  constexpr const char* kRule = "tensor.meta";
  require_count(args, 4, 4, kRule);
  const DType dtype = dtype_argument(heap, args[0]);
  if (info(dtype).route == Route::Quantized) refuse(kRule, "a meta tensor cannot be quantised");
  const Dims size = heap.dims(args[1], kRule, "the size");
  const Dims stride = heap.dims(args[2], kRule, "the stride");
  require_shape(size, stride);
  bytes_reached(0, size, stride, dtype);
  set_requires_grad(heap, dtype, args[3]);
  return heap.add_tensor(dtype);
}

Ref rebuild_parameter(Heap& heap, Arguments args, bool has_state) {
  require_count(args, has_state ? 4 : 3, has_state ? 4 : 3, "tensor.parameter");
  if (has_state) set_tensor_state(heap, args[3], "tensor.parameter");
  return make_parameter(heap, args[0], args[1]);
}

Ref rebuild_from_type(Heap& heap, Arguments args) {
  constexpr const char* kRule = "tensor.subclass";
  const NestingGuard guard(heap.call_depth);
  require_count(args, 4, 4, kRule);
  const Ref tensor = call(heap, args[0], heap.iterate(args[2], kRule, "the third argument"));
  if (heap.is_foreign(args[1]) || heap.is_foreign(tensor))
    return heap.add_foreign(Type::Instance, "");
  const bool parameter = heap.is(args[1], Role::ParameterClass);
  const bool known =
      heap.is(args[1], Role::TensorClass) || heap.is(args[1], Role::NestedTensorClass);
  if (!heap.is_tensor(tensor) || !(known || parameter)) refuse(kRule, "the result is not a tensor");
  set_tensor_state(heap, args[3], kRule);
  Value typed = heap[tensor];
  typed.type = parameter ? Type::Parameter : Type::Tensor;
  return heap.add(typed);
}

}  // namespace

// torch computes this without sign, so a negative stride is an overflow unless it is never taken.
uint64_t bytes_reached(int64_t offset, const Dims& size, const Dims& stride, DType dtype) {
  if (element_count(size) == 0) return 0;
  uint64_t end = static_cast<uint64_t>(offset) + 1;
  bool overflow = false;
  for (size_t axis = 0; axis < size.size(); ++axis) {
    const auto steps = static_cast<uint64_t>(size[axis] - 1);
    const auto step = static_cast<uint64_t>(stride[axis]);
    overflow |= steps != 0 && step > (UINT64_MAX - end) / steps;
    end += steps * step;
  }
  end = end / info(dtype).packing + (end % info(dtype).packing != 0 ? 1 : 0);
  overflow |= end > uint64_t{INT64_MAX} / info(dtype).itemsize;
  if (overflow) refuse("tensor.bounds", "the extent of the tensor overflows");
  return end * info(dtype).itemsize;
}

Ref make_parameter(Heap& heap, Ref data, Ref requires_grad) {
  if (!data || heap.type(data) == Type::None) data = heap.add_tensor(DType::Float32);
  if (!heap.is_tensor(data)) refuse("tensor.parameter", "the data of a Parameter is not a tensor");
  Value parameter = heap[data];
  set_requires_grad(heap, parameter.dtype, requires_grad);
  parameter.type = Type::Parameter;
  return heap.add(parameter);
}

Ref rebuild(Heap& heap, Role function, Arguments args) {
  switch (function) {
    case Role::RebuildTensor:
      require_count(args, 4, 4, kArguments);
      return view_storage(heap, storage_dtype(heap, args[0]), args);
    case Role::RebuildV2:
      return rebuild_dense(heap, args, false);
    case Role::RebuildV3:
      return rebuild_dense(heap, args, true);
    case Role::RebuildQuantized:
      return rebuild_quantized(heap, args);
    case Role::RebuildParameter:
      return rebuild_parameter(heap, args, false);
    case Role::RebuildParameterWithState:
      return rebuild_parameter(heap, args, true);
    case Role::RebuildSparse:
      return rebuild_sparse(heap, args);
    case Role::RebuildNested:
      return rebuild_nested(heap, args);
    case Role::RebuildMeta:
      return rebuild_meta(heap, args);
    case Role::RebuildFromType:
      return rebuild_from_type(heap, args);
    case Role::RebuildJagged:
      require_count(args, 1, 1, "tensor.nested");
      return heap.add_tensor(DType::Float32);
    case Role::RebuildFromCpu:
      require_count(args, 4, 4, kArguments);
      require_tensors(heap, args.first(1), kArguments);
      set_requires_grad(heap, dtype_argument(heap, args[1]), args[3]);
      return heap.add_tensor(heap[args[1]].dtype);
    case Role::RebuildWrapper:
      require_count(args, 8, 8, "tensor.subclass");
      if (!heap.is(args[0], Role::NestedTensorClass)) {
        refuse("tensor.subclass", "the class is not a wrapper subclass");
      }
      return heap.add_tensor(dtype_argument(heap, args[1]));
    case Role::RebuildFromNumpy:
      refuse(kArguments, "the first argument is not a numpy array");
    default:
      refuse("pickle.reduce", "the global cannot be called");
  }
}

}  // namespace ptspec::rules::weights_only
