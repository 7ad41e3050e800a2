#pragma once

#include <cstdint>
#include <memory>

#include "reference/support/scratch.h"
#include "reference/zip/inflate.h"

namespace ptspec {

// libzip, reading from a blob.
class LibzipArchive {
 public:
  explicit LibzipArchive(BlobPtr file);

  // The bytes of an entry, decompressed when they are asked for. The blob keeps the archive open.
  BlobPtr entry(uint64_t index, zip::SizeClaim claim, std::shared_ptr<Scratch> scratch) const;

 private:
  struct State;
  class Entry;
  std::shared_ptr<State> state_;
};

}  // namespace ptspec
