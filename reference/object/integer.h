#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "reference/object/graph.h"

// Integers of any size. Each function takes or gives an Int or a BigInt, whichever the value needs.
namespace ptspec {

// Little-endian two's complement: the shortest on the way out, and so no bytes at all for 0.
std::string encode_long(const Graph& graph, Ref integer);
Ref decode_long(Graph& graph, std::string_view bytes);

// Both throw past limits::kDecimalDigits, since the conversion takes quadratic time.
std::string to_decimal(const Graph& graph, Ref integer);
std::optional<Ref> from_decimal(Graph& graph, std::string_view text);

}  // namespace ptspec
