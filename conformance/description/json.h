#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "conformance/description/document.h"
#include "reference/support/error.h"

namespace ptspec::description {

// A value in a Document. An accessor that finds another type throws an Error with the place.
class Json {
 public:
  Json(Document& document, uint32_t index) : document_(&document), index_(index) {}

  JsonType type() const { return token().type; }
  bool is(JsonType wanted) const { return type() == wanted; }

  bool boolean() const;
  int64_t integer() const;
  bool fits_int64() const { return is(JsonType::Integer) && !token().oversized; }
  std::string digits() const;  // An integer of any size.
  double real() const;         // A number, "inf", "-inf" or "nan".
  std::string string() const;
  std::string raw_text() const;     // A string, or {"hex": ...} for any bytes.
  std::string python_text() const;  // As raw_text(), if a Python str can hold it.
  BlobPtr hex() const;              // The bytes that a string of hex digits spells.

  std::vector<Json> items() const;
  std::vector<std::pair<Json, Json>> members() const;

  // `keys` are words with spaces between them. Call it before looking keys up, which is linear.
  void allow_only(std::string_view keys) const;
  std::optional<Json> find(std::string_view key) const;
  Json at(std::string_view key) const;
  bool flag(std::string_view key, bool when_absent = false) const;

  [[noreturn]] void fail(const std::string& message) const;
  [[noreturn]] void fail_expecting(std::string_view wanted) const;

  // Runs `action`, and gives this value's place to an Error that it throws.
  template <class Action>
  auto blame(Action action) const {
    try {
      return action();
    } catch (const Error& error) {
      fail(error.kind() == Error::Kind::Limit ? error.finding().text() : error.finding().message);
    }
  }

 private:
  const Token& token() const { return document_->tokens[index_]; }
  const Token& token(JsonType wanted, std::string_view what) const;

  Document* document_;
  uint32_t index_;
};

}  // namespace ptspec::description
