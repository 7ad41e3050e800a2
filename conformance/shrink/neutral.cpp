#include "conformance/shrink/neutral.h"

#include <algorithm>
#include <array>
#include <bit>

#include "reference/support/text.h"

namespace ptspec::shrink {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kNeutralLetters = "xyz";
constexpr int64_t kLargestSmallNumber = 8;

constexpr auto kLibraryWords =
    std::to_array<std::string_view>({"_buffers", "_metadata", "_modules", "_parameters", "archive",
                                     "conj", "neg", "latin-1", "latin1", "version"});

bool is_ascii_letter(char32_t c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

bool is_digits(std::string_view text, size_t most) {
  return !text.empty() && text.size() <= most && text.find_first_not_of(kDigits) == text.npos;
}

char32_t neutral_character(char32_t c) {
  if (is_ascii_letter(c)) return 'x';
  if (c >= '0' && c <= '9') return '0';
  if (c < 0x80) return c;
  if (c >= 0xD800 && c <= 0xDFFF) return 0xD800;
  return c < 0x800 ? U'\u00E9' : c < 0x1'0000 ? U'\u5B57' : U'\U0001F600';
}

bool is_numpy_type_code(std::string_view text) {
  return text.find_first_of("biufcOSUVMm") == 0 && is_digits(text.substr(1), 3);
}

}  // namespace

bool is_library_word(std::string_view text) { return std::ranges::count(kLibraryWords, text) != 0; }

bool is_neutral_text(std::string_view text) {
  if (text.size() <= 1 || is_digits(text, 2) || is_numpy_type_code(text)) return true;
  if (is_neutral_device(text) || is_library_word(text)) return true;
  while (const auto c = take_code_point(text, Surrogates::Allow)) {
    if (*c != neutral_character(*c) && *c != 'y' && *c != 'z') return false;
  }
  return text.empty();
}

std::string look_alike(std::string_view text, size_t number) {
  std::string alike;
  while (!text.empty()) {
    const auto c = take_code_point(text, Surrogates::Allow);
    if (!c) text.remove_prefix(1);
    append_code_point(alike, neutral_character(c.value_or('x')));
  }
  for (size_t at = 0; number > 0; number /= kNeutralLetters.size(), ++at) {
    at = std::min(alike.find('x', at), alike.size());
    alike.replace(at, 1, 1, kNeutralLetters[number % kNeutralLetters.size()]);
  }
  return alike;
}

std::string plain_name(size_t index) {
  constexpr std::string_view kNames = "wabcdefghijklmnopqrstuv";
  return index < kNames.size() ? std::string{kNames[index]} : look_alike("xx", index);
}

std::string look_alike_bytes(std::string_view bytes) {
  constexpr size_t kPeriod = 59;
  std::string alike(bytes.size(), '\0');
  for (size_t i = 0; i < alike.size(); ++i) alike[i] = static_cast<char>(1 + i % kPeriod);
  // Below protocol 3 such a byte is written as two.
  if (std::ranges::any_of(bytes, [](unsigned char c) { return c >= 0x80; })) alike.back() = '\x80';
  return alike;
}

bool is_neutral_number(int64_t number) {
  return (number >= -kLargestSmallNumber && number <= kLargestSmallNumber) ||
         number == look_alike_number(number);
}

int64_t look_alike_number(int64_t number) {
  const auto bits = static_cast<uint64_t>(number);
  return static_cast<int64_t>(number >= 0 ? std::bit_floor(bits) : 0 - std::bit_ceil(0 - bits));
}

std::vector<int64_t> neutral_numbers_below(int64_t number, int64_t least) {
  std::vector<int64_t> numbers;
  for (int64_t next = least; next < number; next += next < kLargestSmallNumber ? 1 : next) {
    numbers.push_back(next);
    if (next > INT64_MAX / 2) break;
  }
  return numbers;
}

bool is_neutral_class(const Global& global) {
  constexpr std::string_view kStem = "Class";
  return global.module == "__main__" && global.name.starts_with(kStem) &&
         is_digits(std::string_view(global.name).substr(kStem.size()), 5);
}

Global neutral_class(size_t number) {
  return {.module = "__main__", .name = "Class" + std::to_string(number)};
}

bool is_neutral_device(std::string_view location) {
  constexpr auto kDevices = std::to_array<std::string_view>(
      {"cpu", "cuda", "hpu", "meta", "mps", "mtia", "npu", "xla", "xpu"});
  const size_t colon = location.find(':');
  return std::ranges::count(kDevices, location.substr(0, colon)) != 0 &&
         (colon == location.npos || is_digits(location.substr(colon + 1), 2));
}

}  // namespace ptspec::shrink
