#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "reference/pickle/opcodes.h"
#include "reference/support/blob.h"
#include "reference/support/observer.h"
#include "reference/torch/checkpoint.h"
#include "reference/zip/archive.h"

// The one place that finds where bytes part: those of two files, or a file's and the reference
// writer's. Nothing here holds a file in memory, or reads past the first difference.
namespace ptspec::trace {

// Absent when the two are equal. If one is the start of the other, it is the shorter one's size.
std::optional<uint64_t> first_differing_offset(const Blob& a, const Blob& b);

// Whether saving `checkpoint` gives exactly `file`, from which it was loaded; `archive` is null for
// a legacy file. Reads a large storage only once. Throws what save() throws.
bool saves_as(const Checkpoint& checkpoint, const Blob& file, const Archive* archive);

// Where a file departs from the reference writer's bytes, in the writer's own terms.
struct Difference {
  uint64_t offset = 0;  // Of the first byte that differs.
  std::string step;     // The innermost steps at work: "save_tuple > memoize".
  std::string path;     // The object being saved: "['model']['fc.weight']". Empty for the root.
  std::string field;    // "BINPUT", "crc-32", "data"; "end of file" when the file is only longer.

  // Both sides from the start of the field, or from `offset` in a long one. Empty past the end.
  std::string ours;
  std::string theirs;

  // The same place, for a program.
  std::optional<WriteKind> kind;     // Absent when the file is only longer.
  std::optional<pickle::Op> opcode;  // Ours, if that is what differs.
  StepKind part = StepKind::Other;   // Of the innermost step that has a kind.
  std::string record;                // The record whose data, header or entry it is.
};

// Absent when saving `checkpoint` gives exactly `file`. Throws what save() throws before the first
// difference.
std::optional<Difference> first_difference(const Checkpoint& checkpoint, const Blob& file);

// "BINPUT in save_str > memoize at ['w']"
std::string place_of(const Difference& difference);

// That, and the bytes of both sides.
std::string describe(const Difference& difference);

// One line: "offset 71 (0x47), BINPUT in save_str > memoize at ['w']: the reference writes 71 04,
// the file has 71 05".
std::string to_string(const Difference& difference);

}  // namespace ptspec::trace
