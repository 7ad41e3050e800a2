#include "conformance/runner/adapter/json_line.h"

#include <charconv>
#include <nlohmann/json.hpp>
#include <string_view>
#include <utility>
#include <vector>

#include "conformance/runner/adapter/output.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

using nlohmann::json;

void replace_lone_surrogates(std::string& line) {
  constexpr size_t kEscape = 6;
  const auto half_at = [&](size_t at) {
    unsigned unit = 0;
    if (at + kEscape <= line.size() && line.compare(at, 2, "\\u") == 0) {
      std::from_chars(&line[at + 2], &line[at + kEscape], unit, 16);
    }
    return unit & 0xFC00U;
  };
  for (size_t at = 0; (at = line.find('\\', at)) != std::string::npos; at += 2) {
    if (half_at(at) == 0xD800 && half_at(at + kEscape) == 0xDC00) {
      at += kEscape;
    } else if (half_at(at) == 0xD800 || half_at(at) == 0xDC00) {
      line.replace(at, kEscape, "\\ufffd");
    }
  }
}

bool is_integer(std::string_view literal) {
  return literal.find_first_not_of("-0123456789") == std::string_view::npos;
}

// Receives the events of json::sax_parse.
class TreeBuilder {
 public:
  json root;
  // The library gives up on an integer past the range of a double. This is one, and where it ends.
  std::string huge;
  size_t huge_end = 0;

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(int64_t value) { return add(value); }
  bool number_unsigned(uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& literal) {
    return add(is_integer(literal) ? json{{"int", literal}} : json(value));
  }
  bool string(std::string& text) { return add(std::move(text)); }
  static bool binary(const json::binary_t& /*not_in_json*/) { return false; }
  bool key(std::string& text) {
    key_ = std::move(text);
    return true;
  }
  bool start_array(size_t /*unknown*/) { return open(json::array()); }
  bool start_object(size_t /*unknown*/) { return open(json::object()); }
  bool end_array() { return end_object(); }
  bool end_object() {
    open_.pop_back();
    return true;
  }
  bool parse_error(size_t position, const std::string& token, const json::exception& error) {
    constexpr int kNumberOverflow = 406;
    if (error.id == kNumberOverflow && is_integer(token)) {
      huge = token;
      huge_end = position;
    }
    return false;
  }

 private:
  json& next_place() {
    if (open_.empty()) return root;
    return open_.back()->is_array() ? open_.back()->emplace_back() : (*open_.back())[key_];
  }
  bool add(json value) {
    next_place() = std::move(value);
    return true;
  }
  bool open(json container) {
    open_.push_back(&(next_place() = std::move(container)));
    return true;
  }

  std::vector<json*> open_;
  std::string key_;
};

}  // namespace

json parse_json_line(std::string line) {
  if (!is_utf8(line)) line = comparable(line);
  replace_lone_surrogates(line);
  while (true) {
    TreeBuilder builder;
    if (json::sax_parse(line, &builder)) return std::move(builder.root);
    if (builder.huge.empty()) return json::value_t::discarded;
    line.replace(builder.huge_end - builder.huge.size(), builder.huge.size(),
                 json{{"int", builder.huge}}.dump());
  }
}

}  // namespace ptspec::runner
