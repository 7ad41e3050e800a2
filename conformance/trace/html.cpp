#include "conformance/trace/html.h"

#include <fmt/format.h>

#include <exception>

#include "conformance/support/markup.h"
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

// A JSON string that cannot end the script element that holds it.
std::string script_string(std::string_view text) {
  std::string quoted;
  for (const char c : json_quote(printable(text))) {
    quoted += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  }
  return quoted;
}

// page.js names the columns.
std::string row_json(const Row& row) {
  return fmt::format("[{},{},{},{},{},{},\"{}\",{}]", row.depth, row.offset,
                     script_string(row.name), script_string(row.detail), script_string(row.edge),
                     row.size, to_hex(row.bytes), row.memo ? std::to_string(*row.memo) : "null");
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
  const char* status = trace.fault() ? "damaged" : trace.is_canonical() ? "canonical" : "other";
  sink.write(fmt::format(fmt::runtime(kPage), fmt::arg("name", escape_markup(trace.name())),
                         fmt::arg("status", status),
                         fmt::arg("verdict", escape_markup(trace.verdict())),
                         fmt::arg("caption", escape_markup(caption)), fmt::arg("style", kStyle),
                         fmt::arg("rows", rows), fmt::arg("script", kScript)));
}

}  // namespace ptspec::trace
