#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ptspec {

// Python strings may hold lone surrogates, which pickle encodes like any other code point.
enum class Surrogates { Refuse, Allow };

// Removes the first code point from `text`. Leaves `text` alone if it does not start with one.
std::optional<char32_t> take_code_point(std::string_view& text, Surrogates surrogates);
void append_code_point(std::string& text, char32_t code_point);
// The narrowest set that has all of a text's characters. Each includes those before it.
enum class Repertoire : uint8_t { Ascii, Latin1, Unicode, WithSurrogates, NotUtf8 };
Repertoire repertoire_of(std::string_view text);

// The first `least` bytes, and what remains of the character that they end in.
std::string_view whole_characters(std::string_view text, size_t least);

bool is_utf8(std::string_view text, Surrogates surrogates = Surrogates::Refuse);

std::string latin1_to_utf8(std::string_view bytes);
size_t utf8_size_of_latin1(std::string_view bytes);
std::optional<std::string> utf8_to_latin1(std::string_view text);
void narrow_to_latin1(std::string& text);  // In place, for a text of that repertoire.

std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view hex);

// True for controls, line and direction marks, surrogates, and the two that XML forbids.
bool steers_display(char32_t c);

// Valid UTF-8 on one line, in which nothing can steer a terminal: controls, direction overrides and
// broken bytes become backslash escapes.
std::string printable(std::string_view text);

// printable(), in single quotes as Python shows a str, and cut after `longest` bytes.
std::string repr(std::string_view text, size_t longest = 80);

}  // namespace ptspec
