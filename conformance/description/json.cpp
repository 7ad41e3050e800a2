#include "conformance/description/json.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <limits>

#include "reference/support/text.h"

namespace ptspec::description {
namespace {

bool has_word(std::string_view words, std::string_view word) {
  for (size_t start = 0; start < words.size();) {
    const size_t end = std::min(words.find(' ', start), words.size());
    if (words.substr(start, end - start) == word) return true;
    start = end + 1;
  }
  return false;
}

}  // namespace

const Token& Json::token(JsonType wanted, std::string_view what) const {
  if (!is(wanted)) fail_expecting(what);
  return token();
}

bool Json::boolean() const { return token(JsonType::Boolean, "true or false").value != 0; }

int64_t Json::integer() const {
  if (token(JsonType::Integer, "an integer").oversized) fail("the integer does not fit in 64 bits");
  return static_cast<int64_t>(token().value);
}

std::string Json::digits() const {
  if (!token(JsonType::Integer, "an integer").oversized) return std::to_string(integer());
  return std::string(document_->text_of(token()));
}

double Json::real() const {
  if (is(JsonType::Real)) return std::bit_cast<double>(token().value);
  if (is(JsonType::Integer)) return std::strtod(digits().c_str(), nullptr);
  const std::string word = is(JsonType::String) ? string() : "";
  if (word == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (word == "inf") return std::numeric_limits<double>::infinity();
  if (word == "-inf") return -std::numeric_limits<double>::infinity();
  fail_expecting(R"(a number, "inf", "-inf" or "nan")");
}

std::string Json::string() const {
  const Token& text = token(JsonType::String, "a string");
  if (text.oversized) return document_->source.read(text.value, text.length);
  return std::string(document_->text_of(text));
}

std::string Json::raw_text() const {
  if (!is(JsonType::Object)) return string();
  allow_only("hex");
  return at("hex").hex()->read_all();
}

std::string Json::python_text() const {
  std::string text = raw_text();
  if (!is_utf8(text, Surrogates::Allow)) fail("these bytes are not UTF-8");
  return text;
}

BlobPtr Json::hex() const {
  const Token& text = token(JsonType::String, "a string of hex digits");
  if (text.oversized && text.length % 2 == 0) {
    return document_->source.decode_hex(text.value, text.length);
  }
  auto bytes = text.oversized ? std::nullopt : from_hex(document_->text_of(text));
  if (!bytes) fail("expected two hex digits for each byte, with nothing between them");
  return memory_blob(std::move(*bytes));
}

std::vector<Json> Json::items() const {
  const uint32_t end = token(JsonType::Array, "an array").next;
  std::vector<Json> found;
  for (uint32_t item = index_ + 1; item < end; item = document_->tokens[item].next) {
    found.emplace_back(*document_, item);
  }
  return found;
}

std::vector<std::pair<Json, Json>> Json::members() const {
  const uint32_t end = token(JsonType::Object, "an object").next;
  std::vector<std::pair<Json, Json>> found;
  for (uint32_t key = index_ + 1; key < end; key = document_->tokens[key + 1].next) {
    found.emplace_back(Json(*document_, key), Json(*document_, key + 1));
  }
  return found;
}

void Json::allow_only(std::string_view keys) const {
  for (const auto& [key, value] : members()) {
    const std::string_view name = document_->text_of(key.token());
    if (has_word(keys, name)) continue;
    key.fail(fmt::format("unknown key {}; the keys here are: {}", repr(name), keys));
  }
}

std::optional<Json> Json::find(std::string_view key) const {
  const uint32_t end = token(JsonType::Object, "an object").next;
  for (uint32_t at = index_ + 1; at < end; at = document_->tokens[at + 1].next) {
    if (document_->text_of(document_->tokens[at]) == key) return Json(*document_, at + 1);
  }
  return std::nullopt;
}

Json Json::at(std::string_view key) const {
  const auto found = find(key);
  if (!found) fail(fmt::format("the key '{}' is missing", key));
  return *found;
}

bool Json::flag(std::string_view key, bool when_absent) const {
  const auto found = find(key);
  return found ? found->boolean() : when_absent;
}

void Json::fail(const std::string& message) const { document_->fail(index_, message); }

void Json::fail_expecting(std::string_view wanted) const {
  constexpr std::array<std::string_view, 7> kNames = {
      "null",     "a boolean", "an integer", "a number with a point or an exponent",
      "a string", "an array",  "an object"};
  const bool quotable = is(JsonType::String) && !token().oversized;
  fail(fmt::format("expected {}, not {}", wanted,
                   quotable ? "the string " + repr(string(), 40)
                            : std::string(kNames[static_cast<size_t>(type())])));
}

}  // namespace ptspec::description
