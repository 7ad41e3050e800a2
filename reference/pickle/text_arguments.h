#pragma once

#include <optional>
#include <string>
#include <string_view>

// The arguments of protocol 0's opcodes. Each gives nothing for a line that Python would refuse.
namespace ptspec::pickle {

// INT and LONG. Python reads other spellings too, but not as they look: 010 is 8, and +1 is True.
std::optional<std::string_view> as_python_prints_int(std::string_view line);

std::optional<double> parse_float(std::string_view line);

// STRING: bytes as Python 2 shows them, in quotes and with backslash escapes.
std::optional<std::string> parse_quoted_string(std::string_view line);

// UNICODE: Latin-1 with \uXXXX and \UXXXXXXXX escapes. Gives UTF-8.
std::optional<std::string> parse_raw_unicode(std::string_view line);

}  // namespace ptspec::pickle
