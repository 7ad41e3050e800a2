#include "conformance/description/document.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <iterator>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>
#include <vector>

#include "conformance/description/long_string.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"

namespace ptspec::description {
namespace {

constexpr std::string_view kSeparators = " \t\r\n,:";

// The parser's place in the source. It jumps over the inside of a long string, which the parser
// would otherwise copy twice.
struct Cursor {
  Source& source;
  uint64_t position = 0;
  uint64_t bulk_start = 0;  // 0 when no such string is next.
  uint64_t bulk_end = 0;
};

class CursorIterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  explicit CursorIterator(Cursor& cursor) : cursor_(&cursor) {}

  char operator*() const { return cursor_->source.at(cursor_->position); }
  CursorIterator& operator++() {
    if (++cursor_->position == cursor_->bulk_start) cursor_->position = cursor_->bulk_end;
    return *this;
  }
  // The parser only ever compares with the end.
  bool operator==(const CursorIterator& /*end*/) const {
    return cursor_->position == cursor_->source.size();
  }

 private:
  Cursor* cursor_;
};

// The library's message, less its own idea of the place and its copy of the input.
std::string syntax_cause(std::string_view message, std::string_view last_token) {
  std::string cause(message.substr(message.find("] ") + 2));
  if (const size_t dash = cause.find(" - "); dash != std::string::npos) cause.erase(0, dash + 3);
  if (const size_t at = cause.find(fmt::format("; last read: '{}'", last_token));
      at != std::string::npos) {
    cause.erase(at, last_token.size() + 15);
  }
  return cause;
}

// For the mistakes that Python's syntax leads to, told by the text that was read last.
std::string_view syntax_hint(int error_id, std::string_view last_token) {
  constexpr int kNumberOverflow = 406;
  if (error_id == kNumberOverflow)
    return R"(. For a number this large, write {"int": "DIGITS"} or {"float": "inf"})";
  if (last_token.ends_with('}') || last_token.ends_with(']')) return ". Is there a comma too many?";
  if (last_token.find("\\ud") != last_token.npos || last_token.find("\\uD") != last_token.npos) {
    return R"(. A lone surrogate must be given as its bytes, as in {"str": {"hex": "eda080"}})";
  }
  const bool in_string = std::ranges::count(last_token, '"') % 2 != 0;
  const char last = last_token.empty() ? ' ' : last_token.back();
  const bool is_word = last == '\'' || std::isalpha(static_cast<unsigned char>(last)) != 0;
  return is_word && !in_string
             ? R"(. Strings take double quotes; write true, false, null and {"float": "nan"})"
             : "";
}

// Receives the events of nlohmann::json::sax_parse.
class TokenBuilder {
 public:
  TokenBuilder(Document& document, Cursor& cursor) : document_(document), cursor_(cursor) {}

  bool null() { return add({.type = JsonType::Null}); }
  bool boolean(bool value) { return add({.type = JsonType::Boolean, .value = value ? 1U : 0U}); }
  bool number_integer(int64_t value) {
    return add({.type = JsonType::Integer, .value = static_cast<uint64_t>(value)});
  }
  bool number_unsigned(uint64_t value) {
    if (value > INT64_MAX) return add_text(JsonType::Integer, std::to_string(value));
    return add({.type = JsonType::Integer, .value = value});
  }
  bool number_float(double value, const std::string& literal) {
    if (literal.find_first_not_of("-0123456789") == std::string::npos) {
      return add_text(JsonType::Integer, literal);
    }
    return add({.type = JsonType::Real, .value = std::bit_cast<uint64_t>(value)});
  }
  bool string(const std::string& text) {
    if (std::exchange(cursor_.bulk_start, 0) != 0) return add(bulk_);
    return add_text(JsonType::String, text);
  }
  bool key(const std::string& text) {
    add_text(JsonType::String, text);
    return look_for_bulk();
  }
  static bool binary(const nlohmann::json::binary_t& /*not_in_json*/) { return false; }

  bool start_array(size_t /*unknown*/) { return open(JsonType::Array); }
  bool start_object(size_t /*unknown*/) { return open(JsonType::Object); }
  bool end_array() { return close(); }
  bool end_object() {
    refuse_repeated_key(open_.back());
    return close();
  }

  bool parse_error(size_t /*position*/, const std::string& last_token,
                   const nlohmann::json::exception& error) {
    throw Error::invalid("",
                         fmt::format("not valid JSON: {}{}", syntax_cause(error.what(), last_token),
                                     syntax_hint(error.id, last_token)),
                         here());
  }

  Place here() {
    return {.path = cursor_.source.line_and_column(std::max<uint64_t>(cursor_.position, 1) - 1)};
  }

 private:
  // An object takes a few.
  uint64_t most_tokens_ =
      std::min<uint64_t>(2 * kValueLimit.value_or(limits::kMostObjects), UINT32_MAX - 1);

  uint32_t count() const { return static_cast<uint32_t>(document_.tokens.size()); }

  bool add(Token token) {
    if (count() >= most_tokens_) {
      throw kValueLimit.passed(
          fmt::format("there are more JSON values than the limit of {}", most_tokens_), here());
    }
    token.offset = std::exchange(last_end_, cursor_.position);
    token.next = count() + 1;
    document_.tokens.push_back(token);
    // The parser has read one character past a number, and that may have ended the array.
    return !in_array() || cursor_.source.at(cursor_.position - 1) == ']' || look_for_bulk();
  }

  bool add_text(JsonType type, std::string_view text) {
    const uint64_t start = document_.texts.size();
    document_.texts += text;
    return add({.type = type,
                .oversized = type == JsonType::Integer,
                .value = start,
                .length = text.size()});
  }

  bool open(JsonType type) {
    // An object takes up to three levels of JSON.
    if (open_.size() >= 3 * most_nesting() + 8) {
      throw kNestingLimit.passed(fmt::format("nested more than {} objects deep", most_nesting()),
                                 here());
    }
    open_.push_back(count());
    add({.type = type});
    // Until it closes, it holds all that follows, so that an error inside it finds its path.
    document_.tokens.back().next = UINT32_MAX;
    return true;
  }

  bool close() {
    document_.tokens[open_.back()].next = count();
    open_.pop_back();
    last_end_ = cursor_.position;
    return !in_array() || look_for_bulk();
  }

  bool in_array() const {
    return !open_.empty() && document_.tokens[open_.back()].type == JsonType::Array;
  }

  // Where a value may come next.
  bool look_for_bulk() {
    const uint64_t quote = cursor_.source.skip(cursor_.position, kSeparators);
    if (const auto found = take_long_string(document_, quote)) {
      bulk_ = found->token;
      cursor_.bulk_start = quote + 1;
      cursor_.bulk_end = found->end;
    }
    return true;
  }

  void refuse_repeated_key(uint32_t object) {
    keys_.clear();
    for (uint32_t key = object + 1; key < count(); key = document_.tokens[key + 1].next) {
      keys_.emplace_back(document_.text_of(document_.tokens[key]), key);
    }
    std::ranges::sort(keys_);
    const auto repeat = std::ranges::adjacent_find(keys_, {}, &KeyAndIndex::first);
    if (repeat == keys_.end()) return;
    document_.fail(repeat[1].second, fmt::format("the key {} is given twice", repr(repeat->first)));
  }

  using KeyAndIndex = std::pair<std::string_view, uint32_t>;

  Document& document_;
  Cursor& cursor_;
  std::vector<uint32_t> open_;
  std::vector<KeyAndIndex> keys_;
  uint64_t last_end_ = 0;
  Token bulk_;
};

std::string path_step(std::string_view key) {
  const bool word =
      !key.empty() && key.size() < 40 &&
      std::ranges::all_of(
          key, [](char c) { return c == '_' || std::isalnum(static_cast<unsigned char>(c)) != 0; });
  return word ? fmt::format(".{}", key) : fmt::format("[{}]", repr(key));
}

// As in "$.value.dict['fc.weight'].shape[0]". A key has the path of its object.
std::string json_path(const Document& document, uint32_t target) {
  std::string path = "$";
  for (uint32_t at = 0; at < target;) {
    const uint32_t key_tokens = document.tokens[at].type == JsonType::Object ? 1 : 0;
    size_t position = 0;
    for (++at; document.tokens[at + key_tokens].next <= target; ++position) {
      at = document.tokens[at + key_tokens].next;
    }
    if (at + key_tokens > target) break;
    path += key_tokens == 1 ? path_step(document.text_of(document.tokens[at]))
                            : fmt::format("[{}]", position);
    at += key_tokens;
  }
  constexpr size_t kLongest = 200;
  return path.size() <= kLongest ? path : "$..." + path.substr(path.size() - kLongest);
}

}  // namespace

Document::Document(const BlobPtr& file) : source(file) {
  if (source.skip(0, " \t\r\n") == source.size())
    throw Error::invalid("", "the description is empty");
  if (source.at(0) == 'P' || source.at(0) == '\x80') {
    throw Error::invalid("",
                         "this is not JSON; if it is a checkpoint, 'ptspec dump --data' gives "
                         "its description");
  }
  Cursor cursor{source};
  TokenBuilder builder(*this, cursor);
  nlohmann::json::sax_parse(CursorIterator(cursor), CursorIterator(cursor), &builder,
                            nlohmann::json::input_format_t::json, /*strict=*/true,
                            /*ignore_comments=*/true);
  // The library takes a zero byte for the end.
  if (source.at(cursor.position - 1) == '\0') {
    throw Error::invalid("", "not valid JSON: a zero byte after the value", builder.here());
  }
}

void Document::fail(uint32_t index, const std::string& message) {
  const std::string place = source.line_and_column(source.skip(tokens[index].offset, kSeparators));
  throw Error::invalid("", message,
                       {.path = fmt::format("{} ({})", place, json_path(*this, index))});
}

}  // namespace ptspec::description
