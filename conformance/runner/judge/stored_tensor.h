#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "conformance/runner/judge/elements.h"
#include "reference/load.h"
#include "reference/torch/tensors.h"

namespace ptspec::runner {

// All that a mistaken reader could have made one tensor's values from.
struct StoredTensor {
  Tensor tensor;
  ByteView view;
  std::string storage;  // Little-endian.
  std::string right;    // The logical values.

  // These three are empty for a large file.
  std::vector<std::string> other_storages;
  std::string file;
  std::vector<uint64_t> deflated_at;  // Where each compressed record's data starts.

  bool legacy = false;
  bool big_endian = false;
  Overrun overrun = Overrun::Cut;

  // The bytes that a change of byte order reverses: half of a complex number.
  size_t word_size() const;

  // What a reader that is right in all else makes of `bytes` seen through `through`.
  std::string read(std::string_view bytes, const ByteView& through) const;
  std::string read(const ByteView& through) const { return read(storage, through); }

  // Sign changes of the real and the imaginary parts, or of the whole of another number.
  std::string with_signs(std::string values, bool conj, bool neg) const;
};

// Our own reading of the file that a reader was given.
class OwnReading {
 public:
  // Null if our reader refuses the file, as it may with a case that can go either way.
  static std::unique_ptr<OwnReading> of(const std::filesystem::path& file, bool inside_objects);

  Checkpoint checkpoint;
  LoadReport report;

  // That of the checkpoint, and a tensor for each numpy array.
  const Graph& graph() const { return found_.graph; }

  const Tensor* tensor_at(const Path& path) const;  // Null if no row has that path.

  // Whether the tensor's values and its storage are few enough to hold, and to work out again for
  // each mistake. Only such a one has a StoredTensor.
  bool is_small(const Tensor& tensor) const;
  StoredTensor stored(const Tensor& tensor) const;

 private:
  BlobPtr file_;
  ObjectTensors found_;
  std::map<std::vector<std::pair<bool, std::string>>, const Tensor*> tensors_;  // By path.
};

std::string swap_words(std::string bytes, size_t word_size);

}  // namespace ptspec::runner
