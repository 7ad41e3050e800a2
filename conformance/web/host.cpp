#include "conformance/web/host.h"

#include <utility>

#include "reference/support/error.h"

// imports.js has these. A double holds any offset that a browser's file has.
extern "C" {
bool page_read(int which, double offset, char* out, size_t size);
void page_write(const char* bytes, size_t size);
}

namespace ptspec::web {
namespace {

enum class Which : uint8_t { Chosen, Written };

class HostBlob final : public Blob {
 public:
  HostBlob(Which which, uint64_t size) : which_(which), size_(size) {}

  uint64_t size() const override { return size_; }

  void read(uint64_t offset, std::span<char> out) const override {
    if (page_read(static_cast<int>(which_), static_cast<double>(offset), out.data(), out.size()))
      return;
    throw Error::io(which_ == Which::Chosen
                        ? "cannot read: the file was changed or moved after it was chosen"
                        : "cannot write: the browser has no room for the copy");
  }

 private:
  Which which_;
  uint64_t size_;
};

}  // namespace

File chosen_file(std::string name, uint64_t size) {
  return {std::move(name), std::make_shared<HostBlob>(Which::Chosen, size)};
}

void Output::write(std::string_view bytes) {
  page_write(bytes.data(), bytes.size());
  size_ += bytes.size();
}

BlobPtr Output::read_back() const { return std::make_shared<HostBlob>(Which::Written, size_); }

}  // namespace ptspec::web
