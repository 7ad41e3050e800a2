#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "conformance/trace/row.h"
#include "reference/pickle/opcodes.h"
#include "reference/support/blob.h"

namespace ptspec::trace {

// Where a file's own pickles are.
struct Pickles {
  BlobPtr blob;
  uint64_t start = 0;
  size_t count = 1;
  // The file offset of the blob's first byte. Absent when it is compressed.
  std::optional<uint64_t> file_offset;
};

// Gives each opcode as a row, up to the one that holds offset `last`, or until one cannot be read.
void list_opcodes(const Pickles& pickles, uint64_t last, const RowConsumer& consume);

bool is_get(pickle::Op op);
bool is_put(pickle::Op op);
bool pops_to_mark(pickle::Op op);

// The argument of the opcode that `bytes` start with, for a person.
std::string argument_text(std::string_view bytes);

}  // namespace ptspec::trace
