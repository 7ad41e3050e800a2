#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "reference/support/blob.h"
#include "reference/torch/checkpoint.h"

// Where a file departs from the reference writer's bytes, in the writer's own terms.
namespace ptspec::trace {

struct Difference {
  uint64_t offset = 0;  // Of the first byte that differs.
  std::string step;     // The innermost steps at work: "save_tuple > memoize".
  std::string path;     // The object being saved: "['model']['fc.weight']". Empty for the root.
  std::string field;    // "BINPUT", "crc-32", "data"; "end of file" when the file is only longer.

  // Both sides from the start of the field, or from `offset` in a long one. Empty past the end.
  std::string ours;
  std::string theirs;
};

// Absent when saving `checkpoint` gives exactly `file`. Holds neither in memory. Throws what save()
// throws before the first difference.
std::optional<Difference> first_difference(const Checkpoint& checkpoint, const Blob& file);

// One line: "offset 71 (0x47), BINPUT in save_str > memoize at ['w']: the reference writes 71 04,
// the file has 71 05".
std::string to_string(const Difference& difference);

}  // namespace ptspec::trace
