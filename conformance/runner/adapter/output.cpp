#include "conformance/runner/adapter/output.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>
#include <span>
#include <utility>

#include "conformance/runner/adapter/json_line.h"
#include "conformance/runner/adapter/lines.h"
#include "conformance/support/sha256.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

using nlohmann::json;
using Decoded = std::span<const BlobPtr>;

constexpr char32_t kReplacement = 0xFFFD;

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

// Whether the text ends in the quote that opens the value of "hex" or "storage_hex".
bool opens_hex(std::string_view text) {
  for (const std::string_view last : {"\"", ":"}) {
    if (!text.ends_with(last)) return false;
    text = trimmed(text.substr(0, text.size() - 1));
  }
  return text.ends_with(R"("hex")") || text.ends_with(R"("storage_hex")");
}

std::string stand_in_for_digits(size_t index) { return fmt::format("<hex {}>", index); }

// Null if anything but pairs of hex digits was in the string, since that follows the stand-in.
BlobPtr bytes_at(const json& object, const char* key, Decoded decoded) {
  const std::string* text = string_at(object, key);
  for (size_t index = 0; text != nullptr && index < decoded.size(); ++index) {
    if (*text == stand_in_for_digits(index)) return decoded[index];
  }
  return nullptr;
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
std::string_view read_view(const json& object, Decoded decoded, Row& row) {
  BlobPtr bytes = bytes_at(object, "storage_hex", decoded);
  if (!bytes) return R"("storage_hex" must be a string of hex digits, two for each byte)";
  const auto offset = object.contains("offset") ? as_count(object["offset"]) : std::nullopt;
  if (!offset) return R"("storage_hex" needs "offset", a count of elements)";
  auto stride = strides_of(object, row.shape);
  if (!stride) return R"("storage_hex" needs "stride", a count of elements for each dimension)";
  row.view = StoredView{std::move(bytes), *offset, std::move(*stride)};
  return {};
}

std::string_view read_tensor(const json& object, Decoded decoded, Row& row) {
  const std::string* dtype = string_at(object, "dtype");
  if (dtype == nullptr) return R"(a row needs "dtype", a string)";
  row.dtype = *dtype;
  auto shape = counts_at(object, "shape");
  if (!shape) return R"(a row needs "shape", an array of counts; [] for rank 0)";
  row.shape = std::move(*shape);

  if (object.contains("sha256")) {
    const std::string* hex = string_at(object, "sha256");
    const auto digest = hex != nullptr ? from_hex(*hex) : std::nullopt;
    if (!digest || digest->size() != 32) return R"("sha256" must be 64 hex digits)";
    row.sha256 = to_hex(*digest);
  }
  if (object.contains("hex")) {
    row.bytes = bytes_at(object, "hex", decoded);
    if (!row.bytes) return R"("hex" must be a string of hex digits, two for each byte)";
    const std::string digest = digest_of(*row.bytes);
    if (row.sha256.value_or(digest) != digest) return R"("sha256" is not the digest of "hex")";
    row.sha256 = digest;
  }
  if (row.sha256) return {};
  if (object.contains("storage_hex")) return read_view(object, decoded, row);
  return R"(a row needs "sha256", "hex" or "storage_hex")";
}

// This and the next give what is malformed, or nothing.
std::string_view read_row(const json& object, Decoded decoded, Output& output) {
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
  row.flaw = read_tensor(object, decoded, row);
  output.rows.push_back(std::move(row));
  return {};
}

std::string_view read_line(std::string_view line, Decoded decoded, Output& output) {
  json object = parse_json_line(std::string(line));
  if (object.is_discarded()) return "a line is not JSON; print all else to standard error";
  if (!object.is_object()) return "a line is not a JSON object; print one object for each tensor";
  if (object.contains("path") || object.contains("name")) return read_row(object, decoded, output);
  if (object.contains("tree")) {
    output.tree = std::make_shared<const json>(std::move(object));
  } else if (object.contains("ready")) {
    if (as_count(object["ready"]) != kProtocolVersion) return R"("ready" must be 1, the version)";
    output.ready = true;
  } else if (const std::string* end = string_at(object, "end")) {
    if (*end != "ok" && *end != "refused") return R"("end" must be "ok" or "refused")";
    const std::string* message = string_at(object, "message");
    output.end = End{*end == "refused", message != nullptr ? *message : ""};
  } else {
    return read_row(object, decoded, output);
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

std::string digest_of(const Blob& bytes) {
  Sha256 hash;
  bytes.stream([&](std::string_view chunk) { hash.update(chunk); });
  return hash.hex_digest();
}

void OutputReader::take_hex(std::string_view& text) {
  const auto is_digit = [](char c) { return std::isxdigit(static_cast<unsigned char>(c)) != 0; };
  const auto count = static_cast<size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
  std::string digits = std::exchange(odd_digit_, {}).append(text.substr(0, count));
  text.remove_prefix(count);
  odd_digit_ = digits.substr(digits.size() - digits.size() % 2);
  digits.resize(digits.size() - odd_digit_.size());
  spool_->write(from_hex(digits).value());
  if (text.empty()) return;
  line_ += stand_in_for_digits(decoded_.size()) + std::exchange(odd_digit_, {});
  decoded_.push_back(slice_blob(spool_, *hex_start_, spool_->size() - *hex_start_));
  hex_start_.reset();
}

void OutputReader::take_line_from(std::string_view& text) {
  while (!text.empty()) {
    if (hex_start_) {
      take_hex(text);
      continue;
    }
    const std::string_view piece =
        text.substr(0, std::min(text.find_first_of("\"\r\n"), text.size()) + 1);
    text.remove_prefix(piece.size());
    line_ += piece;
    text_size_ += piece.size();
    if (piece.ends_with('\r') || piece.ends_with('\n')) return end_line();
    if (opens_hex(line_)) hex_start_ = spool_->size();
  }
}

void OutputReader::end_line() {
  const std::string_view line = trimmed(without_mark(line_));
  if (!line.empty() && output.malformed.empty()) {
    output.malformed = read_line(line, decoded_, output);
    if (!output.malformed.empty()) output.bad_line = repr(line, 120);
  }
  line_.clear();
  decoded_.clear();
}

}  // namespace ptspec::runner
