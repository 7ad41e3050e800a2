#include <fmt/format.h>

#include <algorithm>

#include "conformance/runner/adapter/lines.h"
#include "conformance/runner/report/formats.h"
#include "conformance/runner/report/matrix.h"
#include "conformance/runner/report/next_steps.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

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
      const bool silent = cell.verdict && is_silent(*cell.verdict);
      cells.push_back(silent ? "**" + cell.text + "**" : cell.text);
    }
    text += table_line(cells);
  }
  return text + '\n';
}

std::string on_one_line(std::string_view text) {
  std::string joined;
  for (const std::string_view line : lines_of(text))
    joined += (joined.empty() ? "" : " &#8629; ") + escape_markdown(line);
  return joined;
}

std::string causes_table(const Report& report) {
  if (report.causes.empty()) return "";
  std::string text = table_head({"Verdict", "Cause", "Cases", "Passes", "Fails"});
  for (const Group& group : group_failures(report, Known::Include)) {
    const Cause& cause = *group.cause;
    const auto known = std::ranges::count_if(group.results, &Result::known);
    text +=
        table_line({std::string(name_of(cause.verdict)), escape_markdown(cause.title),
                    known == 0 ? fmt::to_string(group.results.size())
                               : fmt::format("{} ({} known)", group.results.size(), known),
                    on_one_line(cause.passes),
                    on_one_line(cause.fails.empty() ? group.results[0]->item.id : cause.fails)});
  }
  return text + '\n';
}

std::string steps_list(const Report& report) {
  std::string text;
  for (const NextStep& step : next_steps(report)) {
    text += fmt::format("1. {}:{}\n", step.heading,
                        step.option.empty() ? "" : ' ' + escape_markdown(step.option));
    for (const std::string& item : step.items)
      text += fmt::format("   - {}\n", escape_markdown(item));
  }
  return text.empty() ? "" : fmt::format("## What to do\n\n{}\n", text);
}

// The simplest case of each new cause, in full.
std::string failures_list(const Report& report) {
  std::string text;
  for (const Group& group : group_failures(report, Known::Omit)) {
    const Result& first = *group.results[0];
    text += fmt::format("### {}{}\n\n", escape_markdown(first.item.id), standing_of(first));
    for (const Fact& fact : facts_of(first, group.cause->title))
      text += fmt::format("- **{}** {}\n", fact.label, on_one_line(fact.text));
    text += '\n';
  }
  return text.empty() ? "" : "## A case for each cause\n\n" + text;
}

std::string growth_table(const Growth& growth) {
  std::string text = fmt::format("### Growth\n\n{}\n\n", on_one_line(legend_of(growth)));
  if (growth.series.empty()) return text;
  text += table_head({"Files", "Time", "Memory"});
  for (const GrowthRow& row : rows_of(growth))
    text += table_line({on_one_line(row.files), on_one_line(row.time), on_one_line(row.memory)});
  return text + '\n';
}

std::string markdown_section(const Report& report) {
  std::string text = fmt::format("## {}\n\n{}.\n\n{}", escape_markdown(report.name),
                                 summary_of(report), causes_table(report));
  for (const Fact& note : notes_on(report))
    text += fmt::format("**{}**: {}\n\n", note.label, on_one_line(note.text));
  return report.growth ? text + growth_table(*report.growth) : text;
}

}  // namespace

std::string to_markdown(std::span<const Report> reports) {
  std::string text = "## Score\n\n" + matrix_table(scores_of(reports), reports);
  if (std::ranges::any_of(reports, &Report::count_empty_passes))
    text += fmt::format("{}\n\n", kScoreLegend);
  for (const Report& report : reports) text += markdown_section(report);
  if (reports.size() == 1) text += steps_list(reports[0]);
  text += fmt::format("## Features\n\n{} Bold marks a failure that raises no error.\n\n",
                      kFeatureLegend);
  for (const MatrixSection& section : features_of(reports)) text += matrix_table(section, reports);
  if (reports.size() == 1) text += failures_list(reports[0]);
  text.pop_back();
  return text;
}

}  // namespace ptspec::runner
