#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "reference/support/scratch.h"

namespace ptspec::zip {

// zlib's inflate, reading from a blob.
class Inflater {
 public:
  enum class Wrapper : bool { None, Gzip };
  enum class State : uint8_t { More, Ended, Truncated, Damaged };

  Inflater(const Blob& source, Wrapper wrapper);
  ~Inflater();
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

  std::string next(size_t count);  // Fewer only once state() is not More.
  State state() const;
  uint64_t position() const;  // In the source.

 private:
  struct Stream;
  std::unique_ptr<Stream> stream_;
};

// What the central directory says of a compressed record.
struct SizeClaim {
  uint64_t size = 0;
  std::string record;   // For the message.
  uint64_t offset = 0;  // Likewise.
};

// Throws the error for a record that does not decompress as claimed.
[[noreturn]] void refuse_compressed(const SizeClaim& claim, std::string_view reason);

// The bytes that the raw deflate stream `stored` holds.
BlobPtr inflated_blob(BlobPtr stored, SizeClaim claim, std::shared_ptr<Scratch> scratch);

}  // namespace ptspec::zip
