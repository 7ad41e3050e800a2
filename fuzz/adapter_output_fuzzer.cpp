// The input is what an adapter printed.
#include <algorithm>

#include "conformance/runner/adapter/output.h"
#include "fuzz/target.h"
#include "reference/support/text.h"

namespace {

ptspec::runner::Output read_in_pieces(std::string_view text, size_t piece_bytes) {
  ptspec::runner::OutputReader reader;
  while (!text.empty()) {
    std::string_view piece = text.substr(0, piece_bytes);
    text.remove_prefix(piece.size());
    while (!piece.empty()) reader.take_line_from(piece);
  }
  reader.end_line();
  return std::move(reader.output);
}

bool has_same_answer(const ptspec::runner::Row& a, const ptspec::runner::Row& b) {
  return a.name == b.name && a.flaw == b.flaw && a.sha256 == b.sha256;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ptspec;
  using fuzz::require;
  const std::string_view text = fuzz::as_text(data, size);
  const runner::Output output = read_in_pieces(text, size);
  for (const runner::Row& row : output.rows) {
    if (row.path) require(row.name == dotted(*row.path), "a row's name is its path");
    if (!row.flaw.empty()) continue;
    require(row.sha256 || row.view, "a sound row has a digest or a view");
    if (row.bytes) {
      require(row.sha256 == runner::digest_of(*row.bytes), "the digest is that of the bytes");
    }
    if (row.view) require(row.view->stride.size() == row.shape.size(), "a stride for each size");
  }
  require(std::ranges::equal(read_in_pieces(std::string(text) + "\n", 3).rows, output.rows,
                             has_same_answer),
          "neither the pieces in which the text comes nor a last newline change the answer");
  const std::string comparable = runner::comparable(text);
  require(is_utf8(comparable) && runner::comparable(comparable) == comparable,
          "any text has one comparable form");
  return 0;
}
