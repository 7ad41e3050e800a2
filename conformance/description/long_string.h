#pragma once

#include <cstdint>
#include <optional>

#include "conformance/description/document.h"

namespace ptspec::description {

struct LongString {
  Token token;
  uint64_t end;  // The offset of the closing quote.
};

// Reads the string that starts at `quote`, if a long and well-formed one does. Hex digits stay in
// the source, and other text is decoded piece by piece, so that the document holds it only once.
std::optional<LongString> take_long_string(Document& document, uint64_t quote);

}  // namespace ptspec::description
