#include "conformance/runner/adapter/output.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "conformance/runner/adapter/lines.h"
#include "conformance/support/sha256.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

using nlohmann::json;

constexpr char32_t kReplacement = 0xFFFD;

// The UTF-16 unit of a leading \uXXXX, or 0.
unsigned escaped_unit(std::string_view text) {
  unsigned unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u")) return 0;
  return std::from_chars(&text[2], &text[2] + 4, unit, 16).ptr == &text[2] + 4 ? unit : 0;
}

// JSON cannot tell two lone surrogates that make a pair from the character that they make.
char32_t take_scalar_value(std::string_view& text) {
  const auto first = take_code_point(text, Surrogates::Allow);
  if (!first) text.remove_prefix(1);
  if (!first || *first < 0xD800 || *first > 0xDFFF) return first.value_or(kReplacement);
  std::string_view rest = text;
  const char32_t second = take_code_point(rest, Surrogates::Allow).value_or(0);
  if (*first >= 0xDC00 || second < 0xDC00 || second > 0xDFFF) return kReplacement;
  text = rest;
  return 0x10000 + (*first - 0xD800) * 0x400 + (second - 0xDC00);
}

void move_prefix(std::string_view& from, size_t count, std::string& to) {
  to += from.substr(0, count);
  from.remove_prefix(std::min(count, from.size()));
}

void move_escape(std::string_view& from, std::string& to) {
  const unsigned half = escaped_unit(from) & 0xFC00U;
  if (half == 0xD800 && (escaped_unit(from.substr(6)) & 0xFC00U) == 0xDC00) {
    move_prefix(from, 12, to);
  } else if (half == 0xD800 || half == 0xDC00) {
    append_code_point(to, kReplacement);
    from.remove_prefix(6);
  } else {
    move_prefix(from, 2, to);
  }
}

void move_number(std::string_view& from, std::string& to) {
  const std::string_view number = from.substr(0, from.find_first_not_of("0123456789+-.eE"));
  const bool long_integer =
      number.size() > 19 && number.find_first_not_of("0123456789", 1) == std::string_view::npos;
  if (long_integer) to += R"({"int":")";
  move_prefix(from, number.size(), to);
  if (long_integer) to += "\"}";
}

// Python's json writes two things that nlohmann's cannot hold: lone surrogates, and integers
// outside 64 bits. They become U+FFFD and {"int": "DIGITS"}.
std::string portable_json(std::string_view line) {
  const std::string whole = is_utf8(line) ? std::string(line) : comparable(line);
  std::string result;
  bool in_string = false;
  for (std::string_view rest = whole; !rest.empty();) {
    const char c = rest.front();
    if (in_string && c == '\\') {
      move_escape(rest, result);
    } else if (!in_string && (c == '-' || (c >= '0' && c <= '9'))) {
      move_number(rest, result);
    } else {
      if (c == '"') in_string = !in_string;
      result += c;
      rest.remove_prefix(1);
    }
  }
  return result;
}

const std::string* string_at(const json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() ? nullptr : found->get_ptr<const std::string*>();
}

std::optional<int64_t> as_count(const json& value) {
  if (!value.is_number_unsigned() || value.get<uint64_t>() > INT64_MAX) return std::nullopt;
  return value.get<int64_t>();
}

// Go prints an empty slice as null.
bool is_sequence(const json& value) { return value.is_array() || value.is_null(); }

std::optional<Dims> counts_at(const json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end() || !is_sequence(*found)) return std::nullopt;
  Dims counts;
  for (const json& item : *found) {
    const auto count = as_count(item);
    if (!count) return std::nullopt;
    counts.push_back(*count);
  }
  return counts;
}

std::optional<std::string> bytes_at(const json& object, const char* key) {
  const std::string* hex = string_at(object, key);
  return hex != nullptr ? from_hex(*hex) : std::nullopt;
}

// Absent if a step is a key of another type, to which no expected path leads.
std::optional<Path> as_path(const json& steps) {
  Path path;
  for (const json& step : steps) {
    if (step.is_string()) {
      path.push_back({comparable(step.get_ref<const std::string&>()), false});
    } else if (step.is_number_integer()) {
      path.push_back({step.dump(), true});
    } else if (const std::string* digits = string_at(step, "int")) {
      path.push_back({*digits, true});
    } else {
      return std::nullopt;
    }
  }
  return path;
}

// The stride of a dimension of size 1 is never used, and may be past what a reader's numbers hold.
std::optional<Dims> strides_of(const json& object, const Dims& shape) {
  const auto found = object.find("stride");
  if (found == object.end() || !is_sequence(*found) || found->size() != shape.size()) {
    return std::nullopt;
  }
  Dims strides;
  for (const json& item : *found) {
    const auto stride = shape[strides.size()] == 1 ? 0 : as_count(item);
    if (!stride) return std::nullopt;
    strides.push_back(*stride);
  }
  return strides;
}

// This and the next give the row's flaw, or nothing.
std::string_view read_view(const json& object, Row& row) {
  auto bytes = bytes_at(object, "storage_hex");
  if (!bytes) return R"("storage_hex" must be a string of hex digits, two for each byte)";
  const auto offset = object.contains("offset") ? as_count(object["offset"]) : std::nullopt;
  if (!offset) return R"("storage_hex" needs "offset", a count of elements)";
  auto stride = strides_of(object, row.shape);
  if (!stride) return R"("storage_hex" needs "stride", a count of elements for each dimension)";
  row.view = StoredView{std::move(*bytes), *offset, std::move(*stride)};
  return {};
}

std::string_view read_tensor(const json& object, Row& row) {
  const std::string* dtype = string_at(object, "dtype");
  if (dtype == nullptr) return R"(a row needs "dtype", a string)";
  row.dtype = *dtype;
  auto shape = counts_at(object, "shape");
  if (!shape) return R"(a row needs "shape", an array of counts; [] for rank 0)";
  row.shape = std::move(*shape);

  if (object.contains("sha256")) {
    const auto digest = bytes_at(object, "sha256");
    if (!digest || digest->size() != 32) return R"("sha256" must be 64 hex digits)";
    row.sha256 = to_hex(*digest);
  }
  if (object.contains("hex")) {
    row.bytes = bytes_at(object, "hex");
    if (!row.bytes) return R"("hex" must be a string of hex digits, two for each byte)";
    const std::string digest = sha256(*row.bytes);
    if (row.sha256.value_or(digest) != digest) return R"("sha256" is not the digest of "hex")";
    row.sha256 = digest;
  }
  if (row.sha256) return {};
  if (object.contains("storage_hex")) return read_view(object, row);
  return R"(a row needs "sha256", "hex" or "storage_hex")";
}

// This and the next give what is malformed, or nothing.
std::string_view read_row(const json& object, Output& output) {
  Row row;
  const std::string* name = string_at(object, "name");
  const auto steps = object.find("path");
  if (steps != object.end() && !(steps->is_null() && name != nullptr)) {
    if (!is_sequence(*steps)) return R"("path" must be an array; a dotted string goes in "name")";
    row.path = as_path(*steps);
    if (!row.path) return {};
    row.name = dotted(*row.path);
  } else if (name != nullptr) {
    row.name = comparable(*name);
  } else {
    return R"(a row needs "path", an array, or "name", a string)";
  }
  if (const std::string* part = string_at(object, "part")) row.part = *part;
  row.flaw = read_tensor(object, row);
  output.rows.push_back(std::move(row));
  return {};
}

std::string_view read_line(std::string line, Output& output) {
  const json object = json::parse(line, nullptr, /*allow_exceptions=*/false);
  if (object.is_discarded()) return "a line is not JSON; print all else to standard error";
  if (!object.is_object()) return "a line is not a JSON object; print one object for each tensor";
  if (object.contains("path") || object.contains("name")) return read_row(object, output);
  if (object.contains("tree")) {
    output.tree = std::move(line);
  } else if (object.contains("ready")) {
    if (as_count(object["ready"]) != kProtocolVersion) return R"("ready" must be 1, the version)";
    output.ready = true;
  } else if (const std::string* end = string_at(object, "end")) {
    if (*end != "ok" && *end != "refused") return R"("end" must be "ok" or "refused")";
    const std::string* message = string_at(object, "message");
    output.end = End{*end == "refused", message != nullptr ? *message : ""};
  } else {
    return read_row(object, output);
  }
  return {};
}

}  // namespace

std::string comparable(std::string_view text) {
  std::string result;
  char32_t previous = 0;
  while (!text.empty()) {
    const char32_t c = take_scalar_value(text);
    if (c != kReplacement || previous != kReplacement) append_code_point(result, c);
    previous = c;
  }
  return result;
}

void parse_line(std::string_view line, Output& output) {
  line = trimmed(without_mark(line));
  if (line.empty() || !output.malformed.empty()) return;
  const std::string_view fault = read_line(portable_json(line), output);
  if (!fault.empty()) output.malformed = fmt::format("{}\n{}", fault, repr(line, 120));
}

Output parse_output(std::string_view text) {
  Output output;
  while (!text.empty() && output.malformed.empty()) parse_line(take_line(text), output);
  return output;
}

}  // namespace ptspec::runner
