#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "conformance/runner/judge/elements.h"
#include "conformance/runner/judge/expected.h"
#include "reference/load.h"

namespace ptspec::runner {

// Our own reading of a file, and the expected tensor in it.
struct Witness {
  BlobPtr file;
  LoadReport report;
  Checkpoint checkpoint;
  Ref tensor;
};

// Absent if the file is large or damaged, or our reader does not find the tensor.
std::optional<Witness> witness_of(const std::filesystem::path& file, const Expected& expected);

// All that a mistaken reader could have made one tensor's values from.
struct Scene {
  Tensor tensor;
  ByteView view;
  std::string storage;  // Little-endian.
  std::string right;    // The logical values.
  std::vector<std::string> other_storages;

  std::string file;
  bool legacy = false;
  bool big_endian = false;
  std::vector<uint64_t> deflated_at;  // Where each compressed record's data starts.
  Overrun overrun = Overrun::Cut;

  // The bytes that a change of byte order reverses: half of a complex number.
  size_t word_size() const;

  // What a reader that is right in all else makes of `bytes` seen through `through`.
  std::string read(std::string_view bytes, const ByteView& through) const;
  std::string read(const ByteView& through) const { return read(storage, through); }

  // Sign changes of the real and the imaginary parts, or of the whole of another number.
  std::string with_signs(std::string values, bool conj, bool neg) const;
};

Scene scene_of(const Witness& witness);

std::string swap_words(std::string bytes, size_t word_size);

}  // namespace ptspec::runner
