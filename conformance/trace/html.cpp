#include "conformance/trace/html.h"

#include <fmt/format.h>

#include <exception>
#include <nlohmann/json.hpp>

#include "conformance/support/markup.h"
#include "conformance/trace/focus.h"
#include "reference/support/text.h"

namespace ptspec::trace {
namespace {

constexpr std::string_view kPage =
#include "page.html.inc"
    ;
constexpr std::string_view kStyle =
#include "page.css.inc"
    ;
constexpr std::string_view kScript =
#include "page.js.inc"
    ;

struct PageIsFull : std::exception {};

// page.js names the columns. No text in it can end the script element that holds it.
std::string row_json(const Row& row) {
  const nlohmann::json columns = {
      row.depth,           row.offset,
      printable(row.name), printable(row.detail),
      printable(row.edge), row.size,
      to_hex(row.bytes),   row.memo ? nlohmann::json(*row.memo) : nlohmann::json(),
      row.fetches,         row.object.has_value()};
  std::string escaped;
  for (const char c : columns.dump()) {
    escaped += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  }
  return escaped;
}

void write_page(const Trace& trace, const std::string& caption, const std::string& rows,
                const std::string& focus, Sink& sink) {
  const char* status = trace.fault() ? "invalid" : trace.is_canonical() ? "canonical" : "other";
  sink.write(
      fmt::format(fmt::runtime(kPage), fmt::arg("name", escape_markup(trace.name())),
                  fmt::arg("status", status), fmt::arg("verdict", escape_markup(trace.verdict())),
                  fmt::arg("caption", escape_markup(caption)), fmt::arg("style", kStyle),
                  fmt::arg("rows", rows), fmt::arg("focus", focus), fmt::arg("script", kScript)));
}

}  // namespace

void write_html(const Trace& trace, Sink& sink) {
  std::string rows;
  std::string caption = trace.caption();
  try {
    size_t count = 0;
    trace.list([&](const Row& row) {
      if (count == kMostPageRows) throw PageIsFull();
      rows += (count++ == 0 ? "" : ",\n") + row_json(row);
    });
  } catch (const PageIsFull&) {
    caption += fmt::format(
        " Only the first {} rows are here; ptspec trace without --html prints all.", kMostPageRows);
  }
  write_page(trace, caption, rows, "", sink);
}

void write_html_at(const Trace& trace, Ref object, Sink& sink) {
  const Excerpt excerpt = excerpt_at(trace, object);
  std::string rows;
  for (const Row& row : excerpt.rows) rows += (rows.empty() ? "" : ",\n") + row_json(row);
  const char* cut = excerpt.whole ? "" : " Rows far from this tensor are left out.";
  write_page(trace, trace.caption() + cut, rows,
             excerpt.focus ? std::to_string(*excerpt.focus) : "", sink);
}

}  // namespace ptspec::trace
