#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/check/weights_only/globals.h"
#include "conformance/check/weights_only/refusals.h"
#include "reference/object/torch_values.h"
#include "reference/support/limits.h"

namespace ptspec::rules::weights_only {

enum class Type : uint8_t {
  // clang-format off
  None, Bool, Int, Number, Str, Bytes, ByteArray, Tuple, Size, List, Set, Dict, OrderedDict, Counter,
  Global, Storage, Tensor, Parameter, Layout, Device, Instance,
  // clang-format on
};

// Of a Python object, just what can make a later step fail.
struct Value {
  Type type = Type::None;
  Role role = Role::OtherClass;  // Of a global, or of the class of an instance.
  DType dtype = DType::Float32;  // Of a global, a storage or a tensor.
  bool hashable = true;
  int64_t number = 0;  // An int or a bool; for others, where the heap keeps the rest.
};

struct StorageState {
  uint64_t bytes = 0;
  bool resizable = false;
  BlobPtr data;  // In a legacy file, absent until the pickle has been read.
};

// Absent fields for a tensor that is not strided, or has no data.
struct TensorState {
  Ref storage;
  int64_t offset = 0;
  Ref size;
  Ref stride;
};

// A sparse or nested tensor, whose parts can be checked only once their data is there.
struct Composite {
  std::string layout;  // "torch.sparse_coo", or "nested".
  std::vector<Ref> parts;
  Dims size;
  bool coalesced = false;
};

// For what goes wrong only in a legacy file.
Finding cured_by_zip(std::string rule, std::string message, Place place = {});

// Throws the Error that stands for an exception in torch.load, whatever its options.
[[noreturn]] void refuse(std::string rule, const std::string& message, std::string advice = {},
                         std::optional<std::string> rewrite_with = {});

// The objects of one load. It is far lighter than a Graph, which keeps what this may forget.
class Heap {
 public:
  explicit Heap(uint64_t file_bytes) : budget_(file_bytes) {}

  Ref add(Value value);
  Ref add_text(Type type, std::string_view text);
  // A global that is not allowed by default, or an instance of one. The name is "" when unknown.
  Ref add_foreign(Type type, std::string_view name);
  Ref add_items(Type type, std::vector<Ref> items);  // Of a mapping: key, value, key, value.
  Ref add_storage(DType dtype, StorageState state);
  Ref add_tensor(DType dtype, TensorState state = {});

  const Value& operator[](Ref ref) const { return values_[ref.id]; }
  Type type(Ref ref) const { return values_[ref.id].type; }
  bool is(Ref ref, Role role) const {
    return type(ref) == Type::Global && (*this)[ref].role == role;
  }
  bool is_mapping(Ref ref) const { return type(ref) >= Type::Dict && type(ref) <= Type::Counter; }
  bool is_sequence(Ref ref) const { return type(ref) >= Type::Tuple && type(ref) <= Type::List; }
  bool is_tensor(Ref ref) const {
    return type(ref) == Type::Tensor || type(ref) == Type::Parameter;
  }
  bool is_foreign(Ref ref) const { return (*this)[ref].role == Role::Foreign; }
  bool is_true(Ref ref) const;

  const std::string& text(Ref ref) const { return texts_[index(ref)]; }
  bool is_text(Ref ref, std::string_view text) const;
  std::vector<Ref>& items(Ref ref) { return items_[index(ref)]; }
  StorageState& storage(Ref ref) { return storages_[index(ref)]; }
  const TensorState& tensor(Ref ref) const { return tensors_[index(ref)]; }

  // Each refuses under `rule` an object of the wrong type. `what` names the object in the message.
  std::vector<Ref> iterate(Ref ref, const char* rule, std::string_view what);
  int64_t integer(Ref ref, const char* rule, std::string_view what) const;
  Dims dims(Ref ref, const char* rule, std::string_view what);
  void require_hashable(Ref ref) const;

  void spend(uint64_t work) { budget_.spend(work); }

  Refusals refusals;
  std::vector<Composite> composites;
  size_t call_depth = 0;
  bool storages_are_unfilled = false;  // As they are while the pickle of a legacy file runs.

 private:
  size_t index(Ref ref) const { return static_cast<size_t>(values_[ref.id].number); }

  std::deque<Value> values_;
  std::deque<std::string> texts_;
  std::deque<std::vector<Ref>> items_;
  std::deque<StorageState> storages_;
  std::deque<TensorState> tensors_;
  Budget budget_;
};

}  // namespace ptspec::rules::weights_only
