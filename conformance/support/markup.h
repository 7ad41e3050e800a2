#pragma once

#include <string>
#include <string_view>

// Text from a file or an adapter, made to stay text wherever it is put.
namespace ptspec {

// For HTML and XML, in content and in quoted attributes. One line; see printable().
std::string escape_markup(std::string_view text);

// A JSON string with its quotes. A lone surrogate becomes its \u escape, as Python's json writes
// it, and a broken byte U+FFFD.
std::string json_quote(std::string_view text);

}  // namespace ptspec
