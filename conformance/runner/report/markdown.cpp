#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "conformance/runner/adapter/lines.h"
#include "conformance/runner/report/formats.h"
#include "conformance/runner/report/matrix.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

constexpr size_t kRefusalsListed = 8;

// Renderers differ in what they make of a code span that holds a bar or a backquote, so no text is
// put in one. A character reference is text in all of them, and ends links and mentions too.
std::string escape_markdown(std::string_view raw) {
  const std::string text = printable(raw);
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool starts_link = text.compare(i, 3, "://") == 0 || text.compare(i, 4, "www.") == 0;
    if (c == '<') {
      escaped += "&lt;";
    } else if (c == '>') {
      escaped += "&gt;";
    } else if (c == '&') {
      escaped += "&amp;";
    } else if (c == '|' || c == '@' || starts_link) {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    } else {
      if (std::string_view("\\`*_[]#~$!").find(c) != std::string_view::npos) escaped += '\\';
      escaped += c;
    }
  }
  return escaped;
}

std::string table_line(const std::vector<std::string>& cells) {
  std::string line = "|";
  for (const std::string& cell : cells) line += ' ' + cell + " |";
  return line + '\n';
}

std::string table_head(const std::vector<std::string>& titles) {
  return table_line(titles) + table_line(std::vector<std::string>(titles.size(), "---"));
}

std::string matrix_table(const MatrixSection& section, std::span<const Report> reports) {
  std::vector<std::string> titles = {section.title};
  for (const Report& report : reports) titles.push_back(escape_markdown(report.name));
  std::string text = table_head(titles);
  for (const MatrixRow& row : section.rows) {
    std::vector<std::string> cells = {escape_markdown(row.name)};
    for (const Cell& cell : row.cells) {
      const bool silent = cell.worst != nullptr && cell.worst->outcome.verdict <= Verdict::Accepted;
      cells.push_back(silent ? "**" + cell.text() + "**" : cell.text());
    }
    text += table_line(cells);
  }
  return text + '\n';
}

std::string causes_table(const std::vector<Group>& groups) {
  if (groups.empty()) return "";
  std::string text = table_head({"Verdict", "Cause", "Cases", "For example", "Found"});
  size_t refusals = 0;
  for (const Group& group : groups) {
    if (group.verdict == Verdict::Refused && ++refusals > kRefusalsListed) continue;
    const Result& first = *group.results[0];
    const auto known = std::ranges::count_if(group.results, &Result::known);
    text += table_line({std::string(name_of(group.verdict)), escape_markdown(group.headline),
                        known == 0 ? fmt::to_string(group.results.size())
                                   : fmt::format("{} ({} known)", group.results.size(), known),
                        escape_markdown(first.item.id),
                        escape_markdown(first_line(first.outcome.detail))});
  }
  if (refusals > kRefusalsListed) {
    text += table_line({"refused", counted(refusals - kRefusalsListed, "rarer cause"), "", "", ""});
  }
  return text + '\n';
}

// The simplest case of each new cause, in full.
std::string failures_list(const Report& report) {
  std::string text;
  for (const Group& group : group_failures(report, Known::Omit)) {
    const Result& first = *group.results[0];
    text += fmt::format("### {}\n\n", escape_markdown(first.item.id));
    for (const Fact& fact : facts_of(first)) {
      text += fmt::format("- **{}**", fact.label);
      std::string_view gap = " ";
      for (const std::string_view line : lines_of(fact.text)) {
        text += fmt::format("{}{}", std::exchange(gap, " &#8629; "), escape_markdown(line));
      }
      text += '\n';
    }
    text += '\n';
  }
  return text;
}

std::string markdown_section(const Report& report) {
  std::string text =
      fmt::format("## {}\n\n{}.\n\n", escape_markdown(report.name), summary_of(report));
  if (report.role == Role::Writer) text += fmt::format("Levels: {}.\n\n", levels_of(report));
  for (const std::string& advice : advice_on(report)) {
    text += fmt::format("Mend: {}.\n\n", escape_markdown(advice));
  }
  for (const StaleEntry& entry : report.stale) {
    text += fmt::format("Stale: the baseline lists {}, but {}.\n\n", escape_markdown(entry.id),
                        escape_markdown(entry.reason));
  }
  return text + causes_table(group_failures(report, Known::Include));
}

}  // namespace

std::string to_markdown(std::span<const Report> reports) {
  std::string text =
      "## Cases passed\n\nA cell names its gravest verdict. Bold marks a failure that raises no "
      "error. A case counts under the features of its own tier.\n\n";
  for (const MatrixSection& section : matrix_of(reports)) text += matrix_table(section, reports);
  for (const Report& report : reports) text += markdown_section(report);
  if (reports.size() == 1) text += failures_list(reports[0]);
  text.pop_back();
  return text;
}

}  // namespace ptspec::runner
