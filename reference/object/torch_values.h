#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reference/object/ref.h"
#include "reference/support/blob.h"

namespace ptspec {

// The facts about each dtype are in torch/dtype.h.
enum class DType : uint8_t {
  // clang-format off
  Float16, Float32, Float64, BFloat16, Int8, Int16, Int32, Int64, UInt8, Bool, Complex64, Complex128,
  QInt8, QUInt8, QInt32, QUInt4x2, QUInt2x4,
  Complex32, Bits8, Bits16, Bits1x8, Bits2x4, Bits4x2,
  Float8E4M3FN, Float8E4M3FNUZ, Float8E5M2, Float8E5M2FNUZ,
  UInt16, UInt32, UInt64, Float8E8M0FNU, Float4E2M1FNx2, BComplex32,
  Int1, Int2, Int3, Int4, Int5, Int6, Int7, UInt1, UInt2, UInt3, UInt4, UInt5, UInt6, UInt7,
  // clang-format on
};

std::string_view to_string(DType dtype);  // "float32"

using Dims = std::vector<int64_t>;

// The bytes that tensors view. As a value in its own right, a torch.UntypedStorage.
struct Storage {
  BlobPtr data;  // Always little-endian.
  std::string location = "cpu";
  // Absent, as torch has it: a tag such as 'cpu' is a literal, and 'cuda:0' is built at each use.
  std::optional<bool> location_interned;
  // Where the profile's keys are addresses, the one to use. Empty means any.
  std::string key;
};

// A window on a storage, in elements. Only legacy files from torch 0.4 and before have them.
struct StorageView {
  std::string key;
  int64_t offset = 0;
  int64_t size = 0;
};

struct TypedStorage {
  Ref storage;
  DType dtype = DType::Float32;
  std::optional<StorageView> view;
};

// Per tensor when `axis` is absent: a Float and an Int. Per channel: two tensors, which tensors
// with one quantiser share.
struct Quantizer {
  Ref scale;
  Ref zero_point;
  std::optional<int64_t> axis;
};

// A strided tensor. Offset and strides count elements.
struct Tensor {
  Ref storage;
  DType dtype = DType::Float32;
  int64_t offset = 0;
  Dims size;
  Dims stride;
  bool requires_grad = false;
  bool conj = false;
  bool neg = false;
  std::optional<Quantizer> quantizer;  // Only with a quantised dtype, which lacks one after view().
  std::optional<StorageView> view;     // When present, `offset` counts from its start.
  Ref hooks;                           // Only torch 0.4 saved them.
  // The Dict of the math bits, where a backend has put other keys into it. `conj` and `neg` decide.
  Ref metadata;
  // Until early 2017 a tensor was a call of its class, such as torch.FloatTensor, and then a state.
  Ref constructor;
};

struct MetaTensor {
  DType dtype = DType::Float32;
  Dims size;
  Dims stride;
  bool requires_grad = false;
};

struct SparseTensor {
  std::string layout;      // "sparse_coo", "sparse_csr", "sparse_csc", "sparse_bsr", "sparse_bsc"
  std::vector<Ref> parts;  // Indices and values; or compressed indices, plain indices and values.
  Dims size;
  bool coalesced = false;  // COO only.
};

// A nested tensor of strided layout. A jagged one is a wrapper subclass.
struct NestedTensor {
  Ref buffer;
  Ref sizes;
  Ref strides;
  Ref offsets;
};

// The shell of a subclass whose data lives in its attributes. It occurs inside a Subclassed.
struct WrapperTensor {
  Ref type;
  DType dtype = DType::Float32;
  Dims size;
  Dims stride;
  int64_t offset = 0;
  std::string layout = "strided";
  Ref device;
  bool requires_grad = false;
};

struct Parameter {
  Ref data;  // A tensor of any form, whose own requires_grad is false.
  bool requires_grad = true;
  Ref state;  // The attributes, if it has any.
  Ref hooks;  // Only torch 0.4 saved them.
};

// An instance of a Tensor subclass, or a plain tensor with attributes (`type` is torch.Tensor).
struct Subclassed {
  Ref tensor;  // Of any form but Parameter and Subclassed.
  Ref type;
  Ref state;  // Absent when there are no attributes.
};

struct Size {
  Dims dims;
};

struct Device {
  std::string type;
  std::optional<int64_t> index;
};

// One object for each name; see Graph::layout. A dtype or a qscheme is a Global.
struct Layout {
  std::string name;  // "strided", "sparse_coo"
};

}  // namespace ptspec
