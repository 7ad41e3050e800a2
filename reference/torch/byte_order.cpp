#include "reference/torch/byte_order.h"

#include <algorithm>

#include "reference/torch/dtype.h"

namespace ptspec {
namespace {

class SwappedBlob final : public Blob {
 public:
  SwappedBlob(BlobPtr data, size_t width) : data_(std::move(data)), width_(width) {}

  uint64_t size() const override { return data_->size(); }
  void verify() const override { data_->verify(); }

  void read(uint64_t offset, std::span<char> out) const override {
    const uint64_t start = offset - offset % width_;
    const uint64_t end = std::min(size(), (offset + out.size() + width_ - 1) / width_ * width_);
    swapped(data_->read(start, end - start)).copy(out.data(), out.size(), offset - start);
  }

  void stream(const Consumer& consume) const override {
    data_->stream([&](std::string_view chunk) { consume(swapped(std::string(chunk))); });
  }

 private:
  std::string swapped(std::string bytes) const {
    for (size_t at = 0; at + width_ <= bytes.size(); at += width_) {
      std::reverse(bytes.data() + at, bytes.data() + at + width_);
    }
    return bytes;
  }

  BlobPtr data_;
  size_t width_;
};

}  // namespace

BlobPtr swap_byte_order(BlobPtr data, DType dtype) {
  const DTypeInfo& facts = info(dtype);
  const size_t parts = facts.number == Number::Complex ? 2 : 1;
  return swap_byte_order(std::move(data), facts.itemsize / parts);
}

BlobPtr swap_byte_order(BlobPtr data, size_t width) {
  return width == 1 ? data : std::make_shared<SwappedBlob>(std::move(data), width);
}

}  // namespace ptspec
