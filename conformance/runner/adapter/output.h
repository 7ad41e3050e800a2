#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reference/torch/tensors.h"

// What an adapter prints. docs/protocol.md has the format.
namespace ptspec::runner {

inline constexpr int kProtocolVersion = 1;

struct StoredView {
  std::string bytes;
  int64_t offset = 0;
  Dims stride;  // As long as the row's shape.
};

struct Row {
  std::optional<Path> path;
  std::string name;  // Dotted; made from the path when there is one.
  std::string part;  // Empty for a dense tensor.

  // What is wrong with the members below, if anything. Only a row that was expected is blamed for
  // it. Without a flaw, the row has a digest or a view.
  std::string flaw;
  std::string dtype;
  Dims shape;
  std::optional<std::string> sha256;  // In lower case. Present whenever `bytes` is.
  std::optional<std::string> bytes;
  std::optional<StoredView> view;
};

// The line that closes an answer in the long-lived mode.
struct End {
  bool refused = false;
  std::string message;
};

struct Output {
  std::vector<Row> rows;
  std::optional<std::string> tree;  // The whole line, as JSON that any parser takes.
  bool ready = false;
  std::optional<End> end;
  std::string malformed;  // What is wrong with the first bad line. Later lines are not read.
};

// Neither throws, whatever the text.
void parse_line(std::string_view line, Output& output);
Output parse_output(std::string_view text);

// Languages disagree on lone surrogates and broken bytes, so each run of them, or of U+FFFD,
// becomes one U+FFFD before two strings are compared.
std::string comparable(std::string_view text);

}  // namespace ptspec::runner
