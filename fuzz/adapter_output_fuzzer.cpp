// The input is what an adapter printed.
#include "conformance/runner/adapter/output.h"
#include "conformance/support/sha256.h"
#include "fuzz/target.h"
#include "reference/support/text.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ptspec;
  using fuzz::require;
  const std::string_view text = fuzz::as_text(data, size);
  const runner::Output output = runner::parse_output(text);
  for (const runner::Row& row : output.rows) {
    if (row.path) require(row.name == dotted(*row.path), "a row's name is its path");
    if (!row.flaw.empty()) continue;
    require(row.sha256 || row.view, "a sound row has a digest or a view");
    if (row.bytes) require(row.sha256 == sha256(*row.bytes), "the digest is that of the bytes");
    if (row.view) require(row.view->stride.size() == row.shape.size(), "a stride for each size");
  }
  require(runner::parse_output(std::string(text) + "\n").rows.size() == output.rows.size(),
          "a last newline changes nothing");
  const std::string comparable = runner::comparable(text);
  require(is_utf8(comparable) && runner::comparable(comparable) == comparable,
          "any text has one comparable form");
  return 0;
}
