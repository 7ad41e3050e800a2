#include "reference/repair/bzip2.h"

#include <bzlib.h>

#include <algorithm>
#include <new>
#include <utility>

namespace ptspec {
namespace {

// libbz2, reading from a blob.
class Bunzipper {
 public:
  explicit Bunzipper(const Blob& source) : source_(source) {
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
  }
  ~Bunzipper() { BZ2_bzDecompressEnd(&stream_); }
  Bunzipper(const Bunzipper&) = delete;
  Bunzipper& operator=(const Bunzipper&) = delete;

  // Fewer bytes only where the stream ends, is cut short or is damaged.
  std::string next(size_t count) {
    std::string bytes(count, '\0');
    stream_.next_out = bytes.data();
    stream_.avail_out = static_cast<unsigned>(count);
    while (status_ == BZ_OK) {
      status_ = BZ2_bzDecompress(&stream_);
      if (stream_.avail_out == 0 || taken_ == source_.size()) break;
      refill();  // It stopped short of the output's end, so it has used all its input.
    }
    if (status_ == BZ_MEM_ERROR) throw std::bad_alloc();
    bytes.resize(count - stream_.avail_out);
    return bytes;
  }

  bool damaged() const { return status_ < 0; }

 private:
  void refill() {
    input_ = source_.read(taken_, std::min<uint64_t>(Blob::kChunk, source_.size() - taken_));
    taken_ += input_.size();
    stream_.next_in = input_.data();
    stream_.avail_in = static_cast<unsigned>(input_.size());
  }

  const Blob& source_;
  bz_stream stream_{};
  int status_ = BZ_OK;
  std::string input_;
  uint64_t taken_ = 0;
};

class BunzippedBlob final : public StreamedBlob {
 public:
  BunzippedBlob(BlobPtr stored, zip::SizeClaim claim, std::shared_ptr<Scratch> scratch)
      : StreamedBlob(std::move(scratch)), stored_(std::move(stored)), claim_(std::move(claim)) {}

  uint64_t size() const override { return claim_.size; }

 private:
  void produce(const Consumer& consume) const override {
    Bunzipper bunzipper(*stored_);
    for (uint64_t at = 0; at < size(); at += kChunk) {
      const size_t count = std::min<uint64_t>(kChunk, size() - at);
      const std::string chunk = bunzipper.next(count);
      if (bunzipper.damaged()) refuse("bad data");
      if (chunk.size() < count) refuse("it is shorter than the directory says");
      consume(chunk);
    }
    if (!bunzipper.next(1).empty()) refuse("it is longer than the directory says");
    if (bunzipper.damaged()) refuse("bad data");
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    zip::refuse_compressed(claim_, reason);
  }

  BlobPtr stored_;
  zip::SizeClaim claim_;
};

}  // namespace

BlobPtr bunzipped_blob(BlobPtr stored, zip::SizeClaim claim, std::shared_ptr<Scratch> scratch) {
  return std::make_shared<BunzippedBlob>(std::move(stored), std::move(claim), std::move(scratch));
}

}  // namespace ptspec
