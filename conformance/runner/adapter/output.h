#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reference/io/spool.h"
#include "reference/torch/tensors.h"

// What an adapter prints. docs/protocol.md has the format.
namespace ptspec::runner {

inline constexpr int kProtocolVersion = 1;

struct StoredView {
  BlobPtr bytes;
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
  BlobPtr bytes;
  std::optional<StoredView> view;
};

// The line that closes an answer in the long-lived mode.
struct End {
  bool refused = false;
  std::string message;
};

struct Output {
  std::vector<Row> rows;
  std::shared_ptr<const nlohmann::json> tree;  // The whole line.
  bool ready = false;
  std::optional<End> end;

  // Of the first bad line. Later lines are not read.
  std::string malformed;  // What is wrong with it.
  std::string bad_line;
};

// Reads an adapter's output in the pieces in which it comes. A tensor's hex digits may be too many
// to hold, so they are decoded as they pass, and the bytes go to a spool.
class OutputReader {
 public:
  Output output;

  // Takes from `text` up to and including the next line end. No text makes it throw.
  void take_line_from(std::string_view& text);
  void end_line();

  // Whether the text that is held for one answer, hex digits apart, is more than `bytes`.
  bool holds_more_than(uint64_t bytes) const { return text_size_ > bytes; }

 private:
  void take_hex(std::string_view& text);

  std::string line_;  // In which each run of hex digits is replaced by a stand-in for its place in
                      // `decoded_`.
  uint64_t text_size_ = 0;
  std::shared_ptr<Scratch> spool_ = make_spool();
  std::vector<BlobPtr> decoded_;
  std::optional<uint64_t> hex_start_;  // In the spool, while inside a run.
  std::string odd_digit_;
};

std::string digest_of(const Blob& bytes);  // SHA-256, in hex.

// Languages disagree on lone surrogates and broken bytes, so each run of them, or of U+FFFD,
// becomes one U+FFFD before two strings are compared.
std::string comparable(std::string_view text);

}  // namespace ptspec::runner
