#include "reference/support/blob.h"

#include <algorithm>
#include <utility>

namespace ptspec {
namespace {

class MemoryBlob final : public Blob {
 public:
  explicit MemoryBlob(std::string bytes) : bytes_(std::move(bytes)) {}
  uint64_t size() const override { return bytes_.size(); }
  void read(uint64_t offset, std::span<char> out) const override {
    bytes_.copy(out.data(), out.size(), offset);
  }
  void stream(const Consumer& consume) const override {
    const std::string_view all = bytes_;
    for (size_t at = 0; at < all.size(); at += kChunk) consume(all.substr(at, kChunk));
  }

 private:
  std::string bytes_;
};

class ZeroBlob final : public Blob {
 public:
  explicit ZeroBlob(uint64_t size) : size_(size) {}
  uint64_t size() const override { return size_; }
  void read(uint64_t /*offset*/, std::span<char> out) const override {
    std::fill(out.begin(), out.end(), '\0');
  }

 private:
  uint64_t size_;
};

class SliceBlob final : public Blob {
 public:
  SliceBlob(BlobPtr whole, uint64_t start, uint64_t size)
      : whole_(std::move(whole)), start_(start), size_(size) {}
  uint64_t size() const override { return size_; }
  void read(uint64_t offset, std::span<char> out) const override {
    whole_->read(start_ + offset, out);
  }
  void stream(const Consumer& consume) const override {
    verify();
    Blob::stream(consume);
  }
  void verify() const override { whole_->verify(); }

 private:
  BlobPtr whole_;
  uint64_t start_;
  uint64_t size_;
};

}  // namespace

void Blob::stream(const Consumer& consume) const {
  const uint64_t total = size();
  std::string chunk;
  for (uint64_t at = 0; at < total; at += kChunk) {
    chunk.resize(std::min<uint64_t>(kChunk, total - at));
    read(at, chunk);
    consume(chunk);
  }
}

std::string Blob::read(uint64_t offset, size_t length) const {
  std::string bytes(length, '\0');
  read(offset, bytes);
  return bytes;
}

std::string Blob::read_all() const {
  // Grown as the bytes arrive, since size() may be a claim that the file does not honour.
  std::string bytes;
  stream([&](std::string_view chunk) { bytes += chunk; });
  return bytes;
}

bool has_at(const Blob& blob, uint64_t offset, std::string_view bytes) {
  if (offset > blob.size() || bytes.size() > blob.size() - offset) return false;
  for (size_t at = 0; at < bytes.size(); at += Blob::kChunk) {
    const std::string_view piece = bytes.substr(at, Blob::kChunk);
    if (blob.read(offset + at, piece.size()) != piece) return false;
  }
  return true;
}

BlobPtr memory_blob(std::string bytes) { return std::make_shared<MemoryBlob>(std::move(bytes)); }

BlobPtr zero_blob(uint64_t size) { return std::make_shared<ZeroBlob>(size); }

BlobPtr slice_blob(BlobPtr whole, uint64_t offset, uint64_t size) {
  return std::make_shared<SliceBlob>(std::move(whole), offset, size);
}

}  // namespace ptspec
