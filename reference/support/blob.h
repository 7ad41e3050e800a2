#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace ptspec {

// Bytes that may be too many to hold: a file, a record in it, a storage.
class Blob {
 public:
  using Consumer = std::function<void(std::string_view chunk)>;
  // Every chunk but the last has this size, so a chunk never splits an element.
  static constexpr size_t kChunk = size_t{256} * 1024;

  virtual ~Blob() = default;

  virtual uint64_t size() const = 0;

  // Fills `out` from `offset`; the range must lie inside the blob. Checks no checksum.
  virtual void read(uint64_t offset, std::span<char> out) const = 0;

  // Passes all the bytes in order. A blob that has a checksum throws at the end if it is wrong.
  virtual void stream(const Consumer& consume) const;

  // Throws if the blob has a checksum and it is wrong. Free after a stream() that succeeded.
  virtual void verify() const {}

  std::string read(uint64_t offset, size_t length) const;
  std::string read_all() const;  // Through stream(), so checked.
};

using BlobPtr = std::shared_ptr<const Blob>;

// Whether `bytes` are at `offset`, which may lie outside the blob.
bool has_at(const Blob& blob, uint64_t offset, std::string_view bytes);

BlobPtr memory_blob(std::string bytes);
BlobPtr zero_blob(uint64_t size);
BlobPtr slice_blob(BlobPtr whole, uint64_t offset, uint64_t size);

}  // namespace ptspec
