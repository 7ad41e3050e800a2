#include <zlib.h>

#include <algorithm>
#include <new>

#include "reference/io/spool.h"
#include "reference/repair/members.h"
#include "reference/zip/directory.h"

namespace ptspec {
namespace {

class Gunzipper {
 public:
  explicit Gunzipper(const Blob& file) : file_(file) {
    constexpr int kGzipWrapper = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipWrapper) != Z_OK) throw std::bad_alloc();
  }
  ~Gunzipper() { inflateEnd(&stream_); }
  Gunzipper(const Gunzipper&) = delete;
  Gunzipper& operator=(const Gunzipper&) = delete;

  // Up to `count` more bytes; none once the end or a fault is reached.
  std::string next(size_t count) {
    std::string bytes(count, '\0');
    stream_.next_out = reinterpret_cast<Bytef*>(bytes.data());
    stream_.avail_out = static_cast<uInt>(count);
    while (stream_.avail_out > 0 && status_ == Z_OK) {
      if (stream_.avail_in == 0) refill();
      status_ = inflate(&stream_, Z_NO_FLUSH);
      // bgzip, and cat, put several gzip streams in one file.
      if (status_ == Z_STREAM_END && zip::has_at(file_, position(), "\x1f\x8b")) {
        status_ = inflateReset(&stream_);
      }
    }
    bytes.resize(count - stream_.avail_out);
    return bytes;
  }

  void check_end() const {
    if (status_ == Z_STREAM_END) return;
    if (status_ == Z_BUF_ERROR) throw truncated_file("it ends in its gzip stream", file_.size());
    throw Error::invalid("file.kind", "this is a damaged gzip file; fetch or compress it again",
                         {.offset = position()});
  }

 private:
  uint64_t position() const { return taken_ - stream_.avail_in; }

  void refill() {
    input_ = file_.read(taken_, std::min<uint64_t>(Blob::kChunk, file_.size() - taken_));
    taken_ += input_.size();
    stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
    stream_.avail_in = static_cast<uInt>(input_.size());
  }

  const Blob& file_;
  z_stream stream_{};
  int status_ = Z_OK;
  std::string input_;
  uint64_t taken_ = 0;
};

}  // namespace

std::string gunzip_head(const Blob& file, size_t count) {
  Gunzipper gunzipper(file);
  std::string head = gunzipper.next(count);
  if (head.size() < count) gunzipper.check_end();
  return head;
}

BlobPtr gunzip(const Blob& file, const RepairLog& log) {
  Gunzipper gunzipper(file);
  auto spool = std::make_shared<Spool>();
  for (std::string chunk; !(chunk = gunzipper.next(Blob::kChunk)).empty();) {
    log.check_inflated(spool->size() + chunk.size());
    spool->write(chunk);
  }
  gunzipper.check_end();
  return spool;
}

}  // namespace ptspec
