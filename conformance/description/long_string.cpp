#include "conformance/description/long_string.h"

#include <nlohmann/json.hpp>
#include <vector>

namespace ptspec::description {
namespace {

constexpr uint64_t kShortestHex = 256;
constexpr uint64_t kPiece = uint64_t{16} * 1024;

char peek(Source& source, uint64_t offset) {
  return offset < source.size() ? source.at(offset) : '\0';
}

// A character may be several bytes of UTF-8, an escape, or the two escapes of a surrogate pair.
uint64_t after_character(Source& source, uint64_t offset) {
  if (source.at(offset) != '\\') {
    ++offset;
    while ((static_cast<unsigned char>(peek(source, offset)) & 0xC0U) == 0x80) ++offset;
    return offset;
  }
  if (peek(source, offset + 1) != 'u') return offset + 2;
  const auto is_among = [&](uint64_t place, std::string_view digits) {
    return digits.find(peek(source, offset + place)) != std::string_view::npos;
  };
  return offset + (is_among(2, "dD") && is_among(3, "89abAB") ? 12 : 6);
}

// Where each piece ends. The last ends at the closing quote; there are none without one.
std::vector<uint64_t> piece_ends(Source& source, uint64_t start) {
  std::vector<uint64_t> ends;
  for (uint64_t at = start; at < source.size(); at = after_character(source, at)) {
    if (source.at(at) == '"') {
      if (!ends.empty()) ends.push_back(at);
      return ends;
    }
    if (at - start >= kPiece) ends.push_back(start = at);
  }
  return {};
}

std::optional<LongString> take_text(Document& document, uint64_t start) {
  const std::vector<uint64_t> ends = piece_ends(document.source, start);
  if (ends.empty()) return std::nullopt;
  std::string& texts = document.texts;
  const uint64_t first = texts.size();
  texts.reserve(first + ends.back() - start + kPiece);
  for (const uint64_t end : ends) {
    const auto piece = nlohmann::json::parse('"' + document.source.read(start, end - start) + '"',
                                             nullptr, /*allow_exceptions=*/false);
    if (!piece.is_string()) return std::nullopt;  // The parser will say what is wrong, and where.
    texts += piece.get_ref<const std::string&>();
    start = end;
  }
  return LongString{{.type = JsonType::String, .value = first, .length = texts.size() - first},
                    ends.back()};
}

}  // namespace

std::optional<LongString> take_long_string(Document& document, uint64_t quote) {
  Source& source = document.source;
  if (peek(source, quote) != '"') return std::nullopt;
  const uint64_t start = quote + 1;
  const uint64_t end = source.skip(start, "0123456789abcdefABCDEF");
  if (peek(source, end) != '"') return take_text(document, start);
  if (end - start < kShortestHex) return std::nullopt;
  return LongString{
      {.type = JsonType::String, .oversized = true, .value = start, .length = end - start}, end};
}

}  // namespace ptspec::description
