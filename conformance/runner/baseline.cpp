#include "conformance/runner/baseline.h"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/runner/adapter/lines.h"
#include "reference/io/file.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

constexpr std::string_view kVersionLine = "version 1";

[[noreturn]] void refuse_line(size_t number, const std::string& cause) {
  throw Error::usage(fmt::format("line {}: {}", number, cause));
}

// Absent for the lines that give the version and the release.
std::optional<BaselineLine> parse_baseline_line(std::string_view text, size_t number,
                                                Release& release) {
  BaselineLine line;
  const size_t hash = std::min(text.find('#'), text.size());
  line.comment = trimmed(text.substr(hash));
  text = trimmed(text.substr(0, hash));
  line.id = take_until(text, kBlanks);
  text = trimmed(text);
  if (line.id == "version") {
    if (text == "1") return std::nullopt;
    refuse_line(number, fmt::format("this ptspec reads version 1, not {}", repr(text)));
  }
  if (line.id == "release") {
    const auto named_release = Release::parse(text);
    if (!named_release) refuse_line(number, repr(text) + " is not a release, such as 0.2.0");
    release = *named_release;
    return std::nullopt;
  }
  if (text.empty()) return line;
  line.verdict = named<Verdict>(kVerdictNames, text);
  if (!line.verdict || !is_failure(*line.verdict)) {
    refuse_line(number, fmt::format("{} follows the case id, and is not one of wrong, missing, "
                                    "accepted, crash, timeout and refused; a comment starts with #",
                                    repr(text)));
  }
  return line;
}

}  // namespace

const BaselineLine* Baseline::find(std::string_view id) const {
  const auto found = std::ranges::find(lines, id, &BaselineLine::id);
  return found == lines.end() ? nullptr : &*found;
}

Baseline parse_baseline(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    throw Error::usage("a baseline is UTF-8 text, and this holds zero bytes; save it as UTF-8");
  }
  Baseline baseline;
  std::map<std::string, size_t> listed_at;
  for (size_t number = 1; !text.empty(); ++number) {
    // Files that were joined have a mark in the middle too.
    auto line = parse_baseline_line(without_mark(take_line(text)), number, baseline.release);
    if (!line) continue;
    if (line->id != printable(line->id) || line->id.starts_with(kByteOrderMark)) {
      refuse_line(number, repr(line->id) + " is not a case id");
    }
    if (!line->id.empty() && !listed_at.emplace(line->id, number).second) {
      refuse_line(number,
                  fmt::format("{} is already on line {}", repr(line->id), listed_at[line->id]));
    }
    baseline.lines.push_back(std::move(*line));
  }
  return baseline;
}

Baseline read_baseline(const std::filesystem::path& path) {
  return about_file(path.string(), [&] { return parse_baseline(open_file(path)->read_all()); });
}

std::string format_baseline(const Baseline& baseline) {
  std::string text = fmt::format("{}\nrelease {}\n", kVersionLine, baseline.release.text());
  for (const BaselineLine& line : baseline.lines) {
    text += line.id;
    if (line.verdict) text += fmt::format(" {}", name_of(*line.verdict));
    if (!line.id.empty() && !line.comment.empty()) text += "  ";
    text += line.comment + '\n';
  }
  return text;
}

Baseline updated(const Baseline& old, std::map<std::string, Verdict> failures) {
  Baseline fresh{.release = Release::current()};
  if (old.lines.empty()) {
    fresh.lines.push_back({.comment = "# Known failures, for 'ptspec validate --baseline'."});
  }
  for (BaselineLine line : old.lines) {
    if (!line.id.empty()) {
      const auto failure = failures.extract(line.id);
      if (failure.empty()) continue;
      if (line.verdict) line.verdict = failure.mapped();
    }
    fresh.lines.push_back(std::move(line));
  }
  for (const auto& [id, verdict] : failures) fresh.lines.push_back({.id = id, .verdict = verdict});
  return fresh;
}

}  // namespace ptspec::runner
