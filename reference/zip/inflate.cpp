#include "reference/zip/inflate.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <new>
#include <utility>

#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::zip {
namespace {

class InflatedBlob final : public StreamedBlob {
 public:
  InflatedBlob(BlobPtr stored, SizeClaim claim, std::shared_ptr<Scratch> scratch)
      : StreamedBlob(std::move(scratch)), stored_(std::move(stored)), claim_(std::move(claim)) {}

  uint64_t size() const override { return claim_.size; }

 private:
  void produce(const Consumer& consume) const override {
    Inflater inflater(*stored_, Inflater::Wrapper::None);
    for (uint64_t at = 0; at < size(); at += kChunk) {
      const size_t count = std::min<uint64_t>(kChunk, size() - at);
      const std::string chunk = inflater.next(count);
      if (inflater.state() == Inflater::State::Damaged) refuse_compressed(claim_, "bad data");
      if (chunk.size() < count) refuse_compressed(claim_, "it is shorter than the directory says");
      consume(chunk);
    }
    if (!inflater.next(1).empty())
      refuse_compressed(claim_, "it is longer than the directory says");
  }

  BlobPtr stored_;
  SizeClaim claim_;
};

}  // namespace

struct Inflater::Stream {
  const Blob& source;
  Wrapper wrapper;
  z_stream zlib{};
  int status = Z_OK;
  std::string input;
  uint64_t taken = 0;

  void refill() {
    input = source.read(taken, std::min<uint64_t>(Blob::kChunk, source.size() - taken));
    taken += input.size();
    zlib.next_in = reinterpret_cast<Bytef*>(input.data());
    zlib.avail_in = static_cast<uInt>(input.size());
  }
};

Inflater::Inflater(const Blob& source, Wrapper wrapper)
    : stream_(std::make_unique<Stream>(Stream{source, wrapper})) {
  // This is how zlib is told which wrapper to expect.
  const int window = wrapper == Wrapper::Gzip ? MAX_WBITS + 16 : -MAX_WBITS;
  if (inflateInit2(&stream_->zlib, window) != Z_OK) throw std::bad_alloc();
}

Inflater::~Inflater() { inflateEnd(&stream_->zlib); }

std::string Inflater::next(size_t count) {
  Stream& stream = *stream_;
  std::string bytes(count, '\0');
  stream.zlib.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.zlib.avail_out = static_cast<uInt>(count);
  while (stream.zlib.avail_out > 0 && stream.status == Z_OK) {
    if (stream.zlib.avail_in == 0) stream.refill();
    stream.status = inflate(&stream.zlib, Z_NO_FLUSH);
    // bgzip, and cat, put several gzip streams in one file.
    const bool ends_gzip = stream.status == Z_STREAM_END && stream.wrapper == Wrapper::Gzip;
    if (ends_gzip && has_at(stream.source, position(), "\x1f\x8b")) {
      stream.status = inflateReset(&stream.zlib);
    }
  }
  bytes.resize(count - stream.zlib.avail_out);
  return bytes;
}

Inflater::State Inflater::state() const {
  if (stream_->status == Z_OK) return State::More;
  if (stream_->status == Z_STREAM_END) return State::Ended;
  return stream_->status == Z_BUF_ERROR ? State::Truncated : State::Damaged;
}

uint64_t Inflater::position() const { return stream_->taken - stream_->zlib.avail_in; }

void refuse_compressed(const SizeClaim& claim, std::string_view reason) {
  throw Error::damaged("zip.stored",
                       fmt::format("record {} does not inflate ({})", repr(claim.record), reason),
                       {claim.offset});
}

BlobPtr inflated_blob(BlobPtr stored, SizeClaim claim, std::shared_ptr<Scratch> scratch) {
  return std::make_shared<InflatedBlob>(std::move(stored), std::move(claim), std::move(scratch));
}

}  // namespace ptspec::zip
