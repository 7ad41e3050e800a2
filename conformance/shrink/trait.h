#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ptspec::shrink {

// What a step of the shrinker takes away. The earlier in this list, the more it says about a
// failure that it ends: removing the only tensor ends nearly any.
enum class Trait : uint8_t {
  ByteOrder,
  Compression,
  ZipLayout,
  Spelling,
  Container,
  Protocol,
  Release,
  SaveOption,
  Prefix,
  StorageKeys,
  Device,
  MathBits,
  RequiresGrad,
  Dtype,
  Strides,
  Offset,
  Sharing,
  Shape,
  Data,
  Class,
  Form,
  Nesting,
  Key,
  Value,
  Item,
};

inline std::string_view name_of(Trait trait) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"byte-order", "compression", "zip-layout",    "spelling", "container",
       "protocol",   "release",     "save-option",   "prefix",   "storage-keys",
       "device",     "math-bits",   "requires-grad", "dtype",    "strides",
       "offset",     "sharing",     "shape",         "data",     "class",
       "form",       "nesting",     "key",           "value",    "item"});
  static_assert(kNames.size() == static_cast<size_t>(Trait::Item) + 1);
  return kNames.at(static_cast<size_t>(trait));
}

}  // namespace ptspec::shrink
