#include "conformance/trace/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "reference/support/text.h"

namespace ptspec::trace {
namespace {

// Past this, the depth is a number; otherwise a deep file's trace would be mostly spaces.
constexpr size_t kDeepestIndent = 40;
constexpr size_t kMostBytesShown = 64;
constexpr size_t kBytesShownOfMore = 16;

void append_line(std::string& text, const Row& row) {
  const auto out = std::back_inserter(text);
  fmt::format_to(out, "{:>8}  ", row.offset);
  text.append(2 * std::min(row.depth, kDeepestIndent), ' ');
  if (row.depth > kDeepestIndent) fmt::format_to(out, "(depth {}) ", row.depth);
  text += row.name;
  if (!row.edge.empty()) text += ' ' + printable(row.edge) + ':';
  if (!row.detail.empty()) text += ' ' + printable(row.detail);
  if (row.memo) fmt::format_to(out, " memo {}", *row.memo);
  if (row.size > kMostBytesShown) {
    fmt::format_to(out, "  [{} ... {} bytes]", spaced_hex(row.bytes.substr(0, kBytesShownOfMore)),
                   row.size);
  } else if (row.size > 0) {
    fmt::format_to(out, "  [{}]", spaced_hex(row.bytes));
  }
  text += '\n';
}

}  // namespace

void write_text(const Trace& trace, Sink& sink) {
  std::string text = printable(trace.name()) + ": " + trace.verdict() + '\n';
  text += trace.caption() + "\n\n";
  trace.list([&](const Row& row) {
    append_line(text, row);
    if (text.size() < Blob::kChunk) return;
    sink.write(text);
    text.clear();
  });
  sink.write(text);
}

}  // namespace ptspec::trace
