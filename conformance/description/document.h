#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "conformance/description/source.h"

namespace ptspec::description {

enum class JsonType : uint8_t { Null, Boolean, Integer, Real, String, Array, Object };

// A value or a key. What an array or an object holds follows it, keys and values in turn.
struct Token {
  JsonType type = JsonType::Null;
  // An Integer past 64 bits, which is kept as text; a String that was left in the source.
  bool oversized = false;
  uint32_t next = 0;    // The index of the token after this one and all that it holds.
  uint64_t offset = 0;  // In the source; only separators lie between here and the token.
  uint64_t value = 0;   // A flag, an integer, the bits of a double, or where a text starts.
  uint64_t length = 0;  // Of a text.
};

// Parsed JSON. Unlike the library's own tree it keeps the order of keys, integers of any size and
// the place of each value, and it leaves long strings of hex digits in the source.
struct Document {
  // Throws for bad syntax and for a repeated key.
  explicit Document(const BlobPtr& file);

  std::string_view text_of(const Token& token) const {
    return std::string_view(texts).substr(token.value, token.length);
  }

  // Throws Error::invalid, with the line, the column and the path of the token.
  [[noreturn]] void fail(uint32_t index, const std::string& message);

  Source source;
  std::deque<Token> tokens;
  std::string texts;
};

}  // namespace ptspec::description
