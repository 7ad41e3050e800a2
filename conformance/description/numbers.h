#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "reference/object/graph.h"

// The spellings of numbers that JSON cannot hold.
namespace ptspec::description {

inline constexpr uint64_t kPythonNanBits = 0x7FF8'0000'0000'0000;

// Decimal, or "0x..." for an integer so long that the conversion would be slow.
std::string integer_text(const Graph& graph, Ref integer);
std::optional<Ref> parse_integer(Graph& graph, std::string_view text);

}  // namespace ptspec::description
