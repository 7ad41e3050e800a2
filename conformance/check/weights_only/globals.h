#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "reference/object/torch_values.h"

// The globals that the default torch.load allows, in a process that has imported only torch.
namespace ptspec::rules::weights_only {

// What a global does when it is called. A foreign one is any that is not allowed by default.
enum class Role : uint8_t {
  // clang-format off
  OrderedDict, Counter, Set, ByteArray, Complex, Size, Device, TensorClass, ParameterClass,
  UntypedStorageClass, ListClass, OtherClass, NestedTensorClass, Foreign,
  Encode, GetLayout, RebuildTensor, RebuildV2, RebuildV3, RebuildQuantized, RebuildParameter,
  RebuildParameterWithState, RebuildSparse, RebuildNested, RebuildJagged, RebuildMeta,
  RebuildWrapper, RebuildFromType, RebuildFromCpu, RebuildFromNumpy,
  StorageClass, DType, PerTensorScheme, PerChannelScheme, OtherScheme,
  // clang-format on
};

constexpr bool is_class(Role role) { return role < Role::Encode; }

struct Allowed {
  Role role;
  DType dtype = DType::Float32;  // Of a dtype, a storage class or a tensor class.
};

// "builtins.set": with the Python 2 spellings that torch knows turned into today's.
std::string full_name(std::string_view module, std::string_view name);

const Allowed* find_allowed(const std::string& full_name);

// torch refuses the globals of these modules even when they are allowed.
bool is_blocked_module(std::string_view full_name);

// Whether the global is known only to hold data: torch's own nn.Modules, numpy's arrays, and plain
// value classes. Of any other, nothing is known either way.
bool is_inert(const std::string& full_name);

}  // namespace ptspec::rules::weights_only
