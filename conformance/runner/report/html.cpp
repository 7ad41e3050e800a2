#include <fmt/format.h>

#include <algorithm>

#include "conformance/runner/adapter/lines.h"
#include "conformance/runner/report/formats.h"
#include "conformance/runner/report/matrix.h"
#include "conformance/runner/report/next_steps.h"
#include "conformance/support/markup.h"

namespace ptspec::runner {
namespace {

constexpr std::string_view kStyleSheet =
#include "report.css.inc"
    ;

// The page has no script, and tells the browser to run and to fetch none.
constexpr std::string_view kPage = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>ptspec report</title>
<style>
{}</style>
</head>
<body>
<h1>ptspec report</h1>
{}</body>
</html>
)";

// By number, so that no name has to be fit for an address.
std::string anchor_of(std::span<const Report> reports, size_t column, const Result& result) {
  return fmt::format("case-{}-{}", column, &result - reports[column].results.data());
}

std::string cell_html(std::span<const Report> reports, size_t column, const Cell& cell) {
  // A line must not break between a count and its word.
  std::string text;
  for (const char c : cell.text)
    text += c != ' ' || text.ends_with(',') ? std::string(1, c) : "&nbsp;";
  const std::string_view style = cell.verdict ? name_of(*cell.verdict) : "plain";
  if (cell.failure == nullptr) return fmt::format(R"(<td class="{}">{}</td>)", style, text);
  return fmt::format(R"(<td class="{}" title="{}"><a href="#{}">{}</a></td>)", style,
                     escape_markup(reports[column].causes.at(cell.failure->cause.value()).title),
                     anchor_of(reports, column, *cell.failure), text);
}

std::string table_html(std::span<const Report> reports,
                       const std::vector<MatrixSection>& sections) {
  std::string html = "<table>\n<thead><tr><td></td>";
  for (size_t column = 0; column < reports.size(); ++column) {
    html += fmt::format(R"(<th scope="col"><a href="#report-{}">{}</a></th>)", column,
                        escape_markup(reports[column].name));
  }
  html += "</tr></thead>\n";
  for (const MatrixSection& section : sections) {
    html += "<tbody>";
    if (sections.size() > 1)
      html += fmt::format(R"(<tr><th scope="rowgroup" colspan="{}">{}</th></tr>)",
                          reports.size() + 1, section.title);
    for (const MatrixRow& row : section.rows) {
      html += fmt::format("\n<tr><th scope=\"row\" title=\"{}\">{}</th>",
                          escape_markup(row.meaning), escape_markup(row.name));
      for (size_t column = 0; column < reports.size(); ++column) {
        html += cell_html(reports, column, row.cells[column]);
      }
      html += "</tr>";
    }
    html += "</tbody>\n";
  }
  return html + "</table>\n";
}

std::string facts_html(const std::vector<Fact>& facts) {
  std::string html;
  for (const Fact& fact : facts) {
    html += fmt::format(R"(<dt>{0}</dt><dd data-label="{0}">)", fact.label);
    for (const std::string_view line : lines_of(fact.text)) html += escape_markup(line) + '\n';
    html += "</dd>";
  }
  return html.empty() ? "" : "<dl>" + html + "</dl>";
}

std::string cause_html(std::span<const Report> reports, size_t column, const Group& group) {
  std::string html = fmt::format(
      R"(<section><h3><b class="{0}">{0}</b> {1}</h3>{2}<details><summary>{3}</summary>)",
      name_of(group.cause->verdict), escape_markup(group.cause->title),
      facts_html(facts_of(*group.cause)), cases_of(group));
  for (const Result* result : group.results) {
    html += fmt::format("<article id=\"{}\"><h4>{}: {}{}</h4>{}</article>\n",
                        anchor_of(reports, column, *result), escape_markup(result->item.id),
                        name_of(result->outcome.verdict), standing_of(*result),
                        facts_html(facts_of(*result, group.cause->title)));
  }
  return html + "</details></section>\n";
}

std::string steps_html(const Report& report, bool open) {
  std::string html;
  for (const NextStep& step : next_steps(report)) {
    html += fmt::format("<li>{}:<ul>", step.heading);
    for (const std::string& item : step.items)
      html += fmt::format("<li>{}</li>", escape_markup(item));
    if (!step.option.empty())
      html += fmt::format("<li><code>{}</code></li>", escape_markup(step.option));
    html += "</ul></li>\n";
  }
  return html.empty() ? ""
                      : fmt::format(
                            "<details{}><summary><strong>What to "
                            "do</strong></summary><ol>{}</ol></details>\n",
                            open ? " open" : "", html);
}

std::string growth_html(const Growth& growth) {
  std::string html;
  for (const GrowthRow& row : rows_of(growth)) {
    html +=
        fmt::format("<tr><th scope=\"row\">{}</th><td>{}</td><td>{}</td></tr>\n",
                    escape_markup(row.files), escape_markup(row.time), escape_markup(row.memory));
  }
  if (!html.empty()) {
    html = R"(<table><tr><td></td><th scope="col">Time</th><th scope="col">Memory</th></tr>)" +
           html + "</table>";
  }
  return fmt::format("<section><h3>Growth</h3><p>{}</p>{}</section>\n",
                     escape_markup(legend_of(growth)), html);
}

std::string section_html(std::span<const Report> reports, size_t column) {
  const Report& report = reports[column];
  std::string html = fmt::format("<h2 id=\"report-{}\">{}</h2>\n<p>{}.</p>\n", column,
                                 escape_markup(report.name), summary_of(report));
  for (const Group& group : group_failures(report, Known::Include))
    html += cause_html(reports, column, group);
  if (report.growth) html += growth_html(*report.growth);
  return fmt::format("{}<footer>{}{}</footer>\n", html, facts_html(notes_on(report)),
                     steps_html(report, reports.size() == 1));
}

}  // namespace

std::string to_html(std::span<const Report> reports) {
  std::string body = table_html(reports, {scores_of(reports)});
  const bool has_empty = std::ranges::any_of(reports, &Report::count_empty_passes);
  body += fmt::format(
      "<p>{} The causes of the failures follow, and then <a href=\"#features\">the "
      "features</a>.</p>\n",
      has_empty ? kScoreLegend : "");
  for (size_t column = 0; column < reports.size(); ++column) body += section_html(reports, column);
  body += fmt::format(
      "<h2 id=\"features\">Features</h2>\n<p>{} Red marks a failure that raises no error. A cell "
      "links to a failure.</p>\n",
      kFeatureLegend);
  return fmt::format(kPage, kStyleSheet, body + table_html(reports, features_of(reports)));
}

}  // namespace ptspec::runner
