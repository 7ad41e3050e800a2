#include "reference/zip/crc.h"

#include <fmt/format.h>
#include <libdeflate.h>

#include <atomic>
#include <utility>

#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec {
namespace {

class CheckedBlob final : public Blob {
 public:
  CheckedBlob(BlobPtr bytes, CrcClaim claim) : bytes_(std::move(bytes)), claim_(std::move(claim)) {}

  uint64_t size() const override { return bytes_->size(); }
  void read(uint64_t offset, std::span<char> out) const override { bytes_->read(offset, out); }

  void stream(const Consumer& consume) const override {
    if (verified_) return bytes_->stream(consume);
    uint32_t crc = 0;
    bytes_->stream([&](std::string_view chunk) {
      crc = update_crc(crc, chunk);
      consume(chunk);
    });
    if (crc != claim_.crc) refuse(crc);
    verified_ = true;
  }

  void verify() const override {
    if (!verified_) stream([](std::string_view) {});
  }

 private:
  [[noreturn]] void refuse(uint32_t crc) const {
    throw Error::invalid("zip.crc",
                         fmt::format("record {} has CRC-32 {:08x}, but the archive says {:08x}",
                                     repr(claim_.record), crc, claim_.crc),
                         {claim_.offset},
                         "it was damaged after it was saved, so download or save the file again");
  }

  BlobPtr bytes_;
  CrcClaim claim_;
  mutable std::atomic<bool> verified_ = false;
};

}  // namespace

uint32_t update_crc(uint32_t crc, std::string_view bytes) {
  // A null pointer, which an empty view may have, would restart the sum.
  return bytes.empty() ? crc : libdeflate_crc32(crc, bytes.data(), bytes.size());
}

uint32_t crc_of(const Blob& bytes) {
  uint32_t crc = 0;
  bytes.stream([&](std::string_view chunk) { crc = update_crc(crc, chunk); });
  return crc;
}

BlobPtr checked_blob(BlobPtr bytes, CrcClaim claim) {
  if (claim.crc == 0) return bytes;
  return std::make_shared<CheckedBlob>(std::move(bytes), std::move(claim));
}

}  // namespace ptspec
