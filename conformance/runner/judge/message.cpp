#include "conformance/runner/judge/message.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "conformance/runner/adapter/lines.h"
#include "reference/load.h"
#include "reference/pickle/python2_names.h"
#include "reference/support/error.h"

namespace ptspec::runner {
namespace {

constexpr size_t kLongestGist = 200;

// Python ends its traceback with the cause, and node puts the source line before it. Go, Rust, Java
// and most others begin with it, or with a line that ends in a colon and leads up to it.
std::string_view telling_line(std::string_view message) {
  const std::vector<std::string_view> lines = lines_of(trimmed(message));
  if (lines.empty()) return {};
  if (message.find("Traceback (most recent call last)") != std::string_view::npos) {
    return lines.back();
  }
  const auto error = std::ranges::find_if(
      lines, [](std::string_view line) { return take_until(line, " ").ends_with("Error:"); });
  if (error != lines.end()) return *error;
  const bool leads_up = lines.size() > 1 && lines[0].ends_with(':');
  return {lines[0].begin(), lines[leads_up ? 1 : 0].end()};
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

bool is_in_word(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || (c & 0x80) != 0;
}

std::vector<std::string_view> words_in(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    const auto length =
        static_cast<size_t>(std::ranges::find_if_not(text, is_in_word) - text.begin());
    if (length > 0) words.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return words;
}

// Shapes, sizes and places change as a file shrinks. The number of an opcode or a protocol does
// not, and neither does the line of a source file, as in "zip.rs:12".
bool is_telling_number(std::string_view number, std::string_view before, std::string_view gap) {
  if (number.starts_with("0x")) return number.size() <= 4 && before != "at" && before != "offset";
  if (gap == ":") return std::isalpha(static_cast<unsigned char>(before.back())) != 0;
  std::string lower(before);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower == "op" || lower.ends_with("code") || lower.starts_with("proto") ||
         lower == "version" || lower == "method" || lower == "operator" || lower == "instruction" ||
         lower == "keyerror";
}

std::string without_paths(std::string_view line) {
  std::string kept;
  while (!line.empty()) {
    const std::string_view word = take_until(line, " \n'\"");
    const size_t slash = word.rfind('/');
    (kept += slash == std::string_view::npos ? word : word.substr(slash + 1)) += ' ';
  }
  return kept;
}

// The first "pickle.go:97" after the telling line. A runtime has the same words for every bad
// index, and only its stack trace tells two bugs apart.
std::string_view source_place(std::string_view rest) {
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0; };
  const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
  while (!rest.empty()) {
    std::string_view word = take_until(rest, " \t\n/()");
    const std::string_view file = take_until(word, ":");
    const size_t dot = file.rfind('.');
    const std::string_view line = take_until(word, ":");
    if (dot != std::string_view::npos && !file.ends_with(".pt") && !line.empty() &&
        std::ranges::all_of(file.substr(dot + 1), is_letter) && std::ranges::all_of(line, is_digit))
      return {file.begin(), line.end()};
  }
  return {};
}

void find_echoes(const std::filesystem::path& file, Wording& wording) {
  const WordSet said(wording.words.begin(), wording.words.end());
  const auto add = [&](std::string_view text, WordSet& to) {
    for (const std::string_view word : words_in(text)) {
      if (said.contains(word)) to.emplace(word);
    }
  };
  add(file.filename().string(), wording.echoes);
  const Checkpoint checkpoint = load(file);
  const Graph& graph = checkpoint.graph;
  add(checkpoint.profile.prefix.value_or(""), wording.echoes);
  // Also the names that loading has turned into tensors, and that the root no longer leads to.
  for (Ref ref{0}; ref.id < graph.size(); ++ref.id) {
    if (const auto* text = graph.get_if<Str>(ref)) add(text->text, wording.echoes);
    if (const auto* tensor = graph.get_if<Tensor>(ref))
      add(to_string(tensor->dtype), wording.globals);
    if (const auto* global = graph.get_if<Global>(ref)) {
      const std::string_view package =
          std::string_view(global->module).substr(0, global->module.find('.'));
      const bool common = package == "torch" || package == "numpy" || package == "builtins" ||
                          package == "collections";
      // At protocol 2 the file has the name that Python 2 used.
      const pickle::GlobalName old = pickle::to_python2({global->module, global->name});
      for (const std::string_view name :
           {old.module, old.name, std::string_view(global->module), std::string_view(global->name)})
        add(name, common ? wording.globals : wording.echoes);
    }
  }
  // From protocol 4 the name of a global is a string too.
  std::erase_if(wording.echoes,
                [&](const std::string& word) { return wording.globals.contains(word); });
}

}  // namespace

Wording wording_of(std::string_view message, const std::filesystem::path& file) {
  constexpr size_t kMostWords = 200;
  Wording wording;
  const std::string_view telling = telling_line(message);
  std::string line = without_paths(telling);
  if (!telling.empty()) line += source_place({telling.end(), message.end()});
  std::string_view before;
  for (const std::string_view word : words_in(line)) {
    const bool is_number = std::isdigit(static_cast<unsigned char>(word[0])) != 0;
    if (!is_number ||
        (!before.empty() && is_telling_number(word, before, {before.end(), word.begin()}))) {
      wording.words.emplace_back(word);
    }
    before = word;
    if (wording.words.size() == kMostWords) break;
  }
  try {
    if (!wording.words.empty() && !file.empty()) find_echoes(file, wording);
  } catch (const Error&) {
    return wording;  // An invalid file has no names to give.
  }
  return wording;
}

bool is_worded_alike(const Wording& a, const Wording& b, Globals globals) {
  const auto telling = [&](std::vector<std::string> words) {
    std::erase_if(words, [&](const std::string& word) {
      return a.echoes.contains(word) || b.echoes.contains(word) ||
             (globals == Globals::Ignore && (a.globals.contains(word) || b.globals.contains(word)));
    });
    return words;
  };
  return a.words == b.words || telling(a.words) == telling(b.words);
}

std::string gist(std::string_view message) {
  std::string result;
  std::string_view before;
  for (std::string_view rest = trimmed(telling_line(message)); !rest.empty();) {
    if (result.size() > kLongestGist) return result + "...";
    const std::string_view word = rest.substr(0, rest.find_first_of(" \n:,;'\"()[]"));
    result += generalised(word, before);
    result += rest.substr(word.size()).starts_with('\n') ? " " : rest.substr(word.size(), 1);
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
