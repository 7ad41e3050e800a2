#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace ptspec::trace {

// The most bytes that a row keeps of what it stands for.
inline constexpr size_t kRowBytes = 256;

// One line of a trace: a step, or bytes that the step above it wrote.
struct Row {
  size_t depth = 0;
  uint64_t offset = 0;
  std::string name;    // Of the step, the opcode or the field.
  std::string detail;  // What a step works on; an opcode's argument; a field's value.
  std::string edge;    // What a step adds to the object path.
  uint64_t size = 0;   // 0 for a step.
  std::string bytes;   // The first kRowBytes of them.
  std::optional<uint32_t> memo;
  bool fetches = false;            // From the memo; otherwise an opcode with an index puts.
  std::optional<uint32_t> object;  // The id of the Ref, if the step is the pickler's save() of one.
};

using RowConsumer = std::function<void(const Row&)>;

std::string spaced_hex(std::string_view bytes);  // "80 02"

}  // namespace ptspec::trace
