// Strided tensors and their storages.

#include <algorithm>
#include <numeric>

#include "conformance/random/data.h"
#include "conformance/random/draft.h"
#include "conformance/random/geometry.h"
#include "reference/torch/dtype.h"
#include "reference/torch/values.h"

namespace ptspec::random {
namespace {

constexpr uint64_t kUsualElements = 600;

// A size or an offset near the largest number that one byte holds, or two.
int64_t edge_count(Draft& draft) {
  const int64_t edge = draft.plan.large && draft.choose.one_in(16) ? 65'536 : 256;
  return edge + draft.choose.between(-1, 1);
}

size_t any_rank(Draft& draft) {
  if (draft.sometimes("rank-zero", 12)) return 0;
  if (draft.sometimes("high-rank", 12)) return 5 + draft.choose.below(5);
  return draft.choose.pick<size_t>({1, 2, 2, 2, 3, 3, 4});
}

DType any_dtype(Draft& draft) {
  const std::vector<DType> options = allowed_dtypes(draft);
  const bool usual = draft.allows("float32") && !draft.choose.one_in(2) && !draft.choose.one_in(2);
  return usual ? DType::Float32 : draft.choose.pick(options);
}

// A dtype for another tensor on the storage of `use`.
DType sharing_dtype(Draft& draft, const Draft::TypedUse& use) {
  if (!draft.plan.internals || !draft.has(Feature::UntypedStorage)) return use.dtype;
  // torch counts every dtype of an untyped storage as uint8, and does not compare empty storages.
  const auto as_bytes = [](DType dtype) {
    return dtype == DType::UInt8 || info(dtype).route == Route::V3;
  };
  const DType other = any_dtype(draft);
  const uint64_t bytes = draft.graph.get<Storage>(use.storage).data->size();
  const bool accepted = bytes == 0 || (as_bytes(use.dtype) && as_bytes(other));
  const bool whole = bytes % info(other).itemsize == 0;
  return whole && (accepted || draft.choose.one_in(40)) ? other : use.dtype;
}

Tensor on_shared_storage(Draft& draft) {
  const Draft::TypedUse use = draft.choose.pick(draft.storages);
  Tensor tensor{use.storage, sharing_dtype(draft, use), 0, any_size(draft)};
  tensor.stride = any_strides(draft, tensor.size);
  const int64_t room = capacity(draft.graph, use.storage, tensor.dtype);
  if (!draft.allows("offset") || extent(tensor.size, tensor.stride) > room) {
    const bool part = room > 1 && draft.sometimes("offset", 2);
    tensor.size = {part ? draft.choose.between(1, room - 1) : room};
    tensor.stride = {1};
  }
  tensor.offset = draft.choose.between(0, room - extent(tensor.size, tensor.stride));
  return tensor;
}

void choose_math_bits(Draft& draft, Tensor& tensor) {
  if (!draft.has(Feature::MathBits)) return;
  const DTypeInfo& facts = info(tensor.dtype);
  // Outside the oracle someone must apply the bit, and torch has no kernels for the newer dtypes.
  if (facts.route != Route::V2 && !draft.plan.internals) return;
  const bool is_complex = facts.number == Number::Complex;
  tensor.conj = is_complex && draft.sometimes("conj", 3);
  tensor.neg = (is_complex || facts.number == Number::Floating) && facts.itemsize > 1 &&
               draft.sometimes("neg", is_complex ? 3 : 12);
}

}  // namespace

std::vector<DType> allowed_dtypes(const Draft& draft, bool quantized) {
  // torch writes a legacy file with an untyped storage, but cannot load it.
  const bool untyped = draft.profile.container == Container::Zip || draft.plan.internals;
  std::vector<DType> result;
  for (const DTypeInfo& facts : dtypes()) {
    const bool fits = quantized ? facts.route == Route::Quantized
                                : facts.route == Route::V2 || (untyped && facts.route == Route::V3);
    if (fits && facts.since <= draft.profile.torch && draft.allows(facts.name)) {
      result.push_back(facts.dtype);
    }
  }
  return result;
}

Dims any_size(Draft& draft) {
  Choices& choose = draft.choose;
  Dims size(any_rank(draft), 1);
  for (int64_t& length : size) {
    length = choose.one_in(6) ? choose.between(5, 40) : choose.pick({2, 3, 1, 4});
    if (element_count(size) > kUsualElements) length = 1;
  }
  if (size.empty()) return size;
  choose.shuffle(size);
  if (element_count(size) <= 6 && choose.one_in(12)) {
    const int64_t length = edge_count(draft);
    if (length > 300) std::ranges::fill(size, 1);
    size[choose.below(size.size())] = length;
  }
  if (draft.sometimes("empty", 14)) {
    // With no elements, a length may need more than 32 bits.
    if (draft.sometimes("big-ints", 6)) size.back() = (int64_t{1} << 31U) + choose.between(-1, 1);
    size[choose.below(size.size())] = 0;
  }
  return size;
}

Dims any_strides(Draft& draft, const Dims& size) {
  Choices& choose = draft.choose;
  if (size.empty() || !draft.sometimes("strided", 2)) return contiguous_strides(size);
  std::vector<size_t> order(size.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (!choose.one_in(3)) choose.shuffle(order);
  Dims stride(size.size());
  int64_t next = 1;
  for (const size_t dim : order) {
    if (next < 2'000 && draft.sometimes("offset", 6)) next *= choose.between(2, 3);  // [::2]
    stride[dim] = next;
    next *= std::max<int64_t>(size[dim], 1);
    if (draft.sometimes("offset", 10)) next += choose.between(1, 3);  // [:, :-1]
    if (size[dim] <= 1 && choose.one_in(3)) stride[dim] = choose.pick({0, 1, 7, 70'000});
  }
  if (draft.sometimes("overlapping", 4)) {
    int64_t& shrunk = stride[choose.below(stride.size())];
    shrunk = choose.one_in(2) ? 0 : choose.between(1, std::max<int64_t>(shrunk / 2, 1));
  }
  return stride;
}

Ref any_storage(Draft& draft, DType dtype, int64_t elements) {
  Storage storage{memory_blob(random_data(draft.storages.size(), dtype, elements))};
  if (draft.sometimes("device", 12)) {
    storage.location = draft.choose.pick({"cuda:0", "cuda:1", "mps", "mps:0", "xpu:12"});
  }
  const Ref ref = draft.graph.add(std::move(storage));
  if (info(dtype).route != Route::Quantized) draft.storages.push_back({ref, dtype});
  return ref;
}

bool any_requires_grad(Draft& draft, DType dtype) {
  // torch saves the flag on a dtype of an untyped storage, but then cannot load the file.
  if (info(dtype).route == Route::V3 && !draft.plan.internals) return false;
  const Number number = info(dtype).number;
  return (number == Number::Floating || number == Number::Complex) && draft.choose.one_in(4);
}

Tensor dense_of(Draft& draft, DType dtype, const Dims& size) {
  Choices& choose = draft.choose;
  Tensor tensor{{}, dtype, 0, size, any_strides(draft, size)};
  if (draft.sometimes("offset", 4)) {
    tensor.offset = choose.one_in(10) ? edge_count(draft) : choose.between(1, 20);
  }
  const int64_t slack = draft.sometimes("offset", 6) ? choose.between(1, 9) : 0;
  tensor.storage = any_storage(draft, dtype, tensor.offset + extent(size, tensor.stride) + slack);
  return tensor;
}

Tensor any_dense(Draft& draft) {
  Tensor tensor;
  if (!draft.storages.empty() && draft.sometimes("shared-storage", 4)) {
    tensor = on_shared_storage(draft);
  } else {
    const DType dtype = any_dtype(draft);
    tensor = dense_of(draft, dtype, any_size(draft));
  }
  tensor.requires_grad = any_requires_grad(draft, tensor.dtype);
  choose_math_bits(draft, tensor);
  return tensor;
}

}  // namespace ptspec::random
