#include <fmt/format.h>

#include "conformance/runner/adapter/lines.h"
#include "conformance/runner/report/formats.h"
#include "conformance/runner/report/matrix.h"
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
<p>Cases passed, by tier and feature. A cell names its gravest verdict and links to that failure.
Red marks a failure that raises no error. A case counts under the features of its own tier.</p>
{}</body>
</html>
)";

// By number, so that no name has to be fit for an address.
std::string anchor_of(std::span<const Report> reports, size_t column, const Result& result) {
  return fmt::format("case-{}-{}", column, &result - reports[column].results.data());
}

std::string cell_html(std::span<const Report> reports, size_t column, const Cell& cell) {
  if (cell.total == 0) return "<td></td>";
  if (cell.worst == nullptr) return fmt::format(R"(<td class="pass">{}</td>)", cell.text());
  const Outcome& outcome = cell.worst->outcome;
  const std::string text = is_failure(outcome.verdict)
                               ? fmt::format(R"(<a href="#{}">{}</a>)",
                                             anchor_of(reports, column, *cell.worst), cell.text())
                               : cell.text();
  return fmt::format(R"(<td class="{}" title="{}">{}</td>)", name_of(outcome.verdict),
                     escape_markup(headline(outcome)), text);
}

std::string matrix_html(std::span<const Report> reports) {
  std::string html = "<table>\n<thead><tr><td></td>";
  for (size_t column = 0; column < reports.size(); ++column) {
    html += fmt::format(R"(<th scope="col"><a href="#report-{}">{}</a></th>)", column,
                        escape_markup(reports[column].name));
  }
  html += "</tr></thead>\n";
  for (const MatrixSection& section : matrix_of(reports)) {
    html += fmt::format(R"(<tbody><tr><th scope="rowgroup" colspan="{}">{}</th></tr>)",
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

std::string failure_html(const Result& result, std::string_view anchor) {
  std::string html = fmt::format(R"(<article id="{}"><h3>{}{}</h3><dl>)", anchor,
                                 escape_markup(result.item.id), result.known ? " (known)" : "");
  for (const Fact& fact : facts_of(result)) {
    html += fmt::format(R"(<dt>{0}</dt><dd data-label="{0}">)", fact.label);
    for (const std::string_view line : lines_of(fact.text)) html += escape_markup(line) + '\n';
    html += "</dd>";
  }
  return html + "</dl></article>\n";
}

std::string section_html(std::span<const Report> reports, size_t column) {
  const Report& report = reports[column];
  std::string html = fmt::format("<h2 id=\"report-{}\">{}</h2>\n<p>{}.</p>\n", column,
                                 escape_markup(report.name), summary_of(report));
  if (report.role == Role::Writer) html += fmt::format("<p>Levels: {}.</p>\n", levels_of(report));
  for (const std::string& advice : advice_on(report)) {
    html += fmt::format("<p>Mend: {}.</p>\n", escape_markup(advice));
  }
  for (const StaleEntry& entry : report.stale) {
    html += fmt::format("<p>Stale: the baseline lists {}, but {}.</p>\n", escape_markup(entry.id),
                        escape_markup(entry.reason));
  }
  for (const Group& group : group_failures(report, Known::Include)) {
    html +=
        fmt::format(R"(<details><summary><b class="{0}">{0}</b> {1} <small>{2}</small></summary>)",
                    name_of(group.verdict), escape_markup(group.headline),
                    counted(group.results.size(), "case"));
    for (const Result* result : group.results) {
      html += failure_html(*result, anchor_of(reports, column, *result));
    }
    html += "</details>\n";
  }
  return html;
}

}  // namespace

std::string to_html(std::span<const Report> reports) {
  std::string body = matrix_html(reports);
  for (size_t column = 0; column < reports.size(); ++column) body += section_html(reports, column);
  return fmt::format(kPage, kStyleSheet, body);
}

}  // namespace ptspec::runner
