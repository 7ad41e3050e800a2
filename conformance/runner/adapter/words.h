#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ptspec::runner {

using Words = std::vector<std::string>;

// Quotes and backslashes work as in a POSIX shell. Nothing is expanded. Throws Error::usage.
Words split_words(std::string_view command);

// Text that a shell reads back as the same word, or words. It is one printable line.
std::string shell_quote(std::string_view word);
std::string join_words(const Words& words);

}  // namespace ptspec::runner
