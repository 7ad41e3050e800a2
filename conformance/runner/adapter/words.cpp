#include "conformance/runner/adapter/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "conformance/runner/adapter/lines.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

bool is_among(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

// On one line, and with nothing in it that a terminal would act on.
std::string through_printf(std::string_view word) {
  std::string format;
  for (const char c : word) {
    const bool as_it_is = c >= ' ' && c <= '~' && !is_among(c, format.empty() ? "-'%\\" : "'%\\");
    format += as_it_is ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return fmt::format(R"sh("$(printf '{}')")sh", format);
}

}  // namespace

Words split_words(std::string_view command) {
  Words words;
  bool in_word = false;
  char quote = 0;
  const auto word = [&]() -> std::string& {
    if (!in_word) words.emplace_back();
    in_word = true;
    return words.back();
  };
  for (size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    const bool escapes = c == '\\' && quote != '\'' && i + 1 < command.size() &&
                         (quote == 0 || is_among(command[i + 1], "$`\"\\\n"));
    if (escapes) {
      if (command[++i] != '\n') word() += command[i];
    } else if (quote != 0 ? c == quote : is_among(c, "'\"")) {
      quote = quote != 0 ? '\0' : c;
      word();
    } else if (quote == 0 && is_among(c, kBlanks)) {
      in_word = false;
    } else {
      word() += c;
    }
  }
  if (quote != 0) throw Error::usage("the command " + repr(command) + " leaves a quote open");
  if (words.empty()) throw Error::usage("the adapter's command is empty");
  return words;
}

std::string shell_quote(std::string_view word) {
  const auto plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || is_among(c, "_-+=/.,:@%");
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  if (printable(word) != word) return through_printf(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string join_words(const Words& words) {
  std::string joined;
  for (const std::string& word : words) joined += (joined.empty() ? "" : " ") + shell_quote(word);
  return joined;
}

}  // namespace ptspec::runner
