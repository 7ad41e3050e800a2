#include "conformance/runner/judge/message.h"

#include <algorithm>

#include "conformance/runner/adapter/lines.h"

namespace ptspec::runner {
namespace {

constexpr size_t kLongestGist = 200;

// Python ends its traceback with the cause, and node puts the source line before it. Go, Rust, Java
// and most others begin with it.
std::string_view telling_line(std::string_view message) {
  const std::vector<std::string_view> lines = lines_of(trimmed(message));
  if (lines.empty()) return {};
  if (message.find("Traceback (most recent call last)") != std::string_view::npos) {
    return lines.back();
  }
  const auto error = std::ranges::find_if(
      lines, [](std::string_view line) { return take_until(line, " ").ends_with("Error:"); });
  return error == lines.end() ? lines.front() : *error;
}

// Short numbers stay, since they name an opcode or a protocol more often than a place.
std::string_view generalised(std::string_view word, std::string_view before) {
  const auto only = [](std::string_view text, std::string_view set) {
    return !text.empty() && text.find_first_not_of(set) == std::string_view::npos;
  };
  if (word.ends_with(".pt")) return "FILE";
  if (word.starts_with('/')) return word.substr(word.rfind('/') + 1);
  const bool hex = word.starts_with("0x") && only(word.substr(2), "0123456789abcdefABCDEF");
  if (!hex && !only(word, "0123456789")) return word;
  const bool place = before == "offset" || before == "position" || before == "at";
  return place || word.size() > (hex ? 4 : 3) ? "N" : word;
}

}  // namespace

std::string gist(std::string_view message) {
  std::string result;
  std::string_view before;
  for (std::string_view rest = trimmed(telling_line(message)); !rest.empty();) {
    if (result.size() > kLongestGist) return result + "...";
    const std::string_view word = rest.substr(0, rest.find_first_of(" :,;'\"()[]"));
    result += generalised(word, before);
    result += rest.substr(word.size(), 1);
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    if (!word.empty()) before = word;
  }
  return result;
}

std::string without_folder(std::string message, const std::filesystem::path& folder) {
  const std::string prefix = folder.string() + '/';
  for (size_t at = 0; (at = message.find(prefix, at)) != std::string::npos;) {
    message.erase(at, prefix.size());
  }
  return message;
}

}  // namespace ptspec::runner
