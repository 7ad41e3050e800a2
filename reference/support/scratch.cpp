#include "reference/support/scratch.h"

namespace ptspec {

void StreamedBlob::read(uint64_t offset, std::span<char> out) const {
  const std::scoped_lock lock(mutex_);
  if (!kept_at_) kept_at_ = scratch_->append(*this);
  scratch_->read(*kept_at_ + offset, out);
}

void StreamedBlob::stream(const Consumer& consume) const {
  const std::scoped_lock lock(mutex_);
  if (kept_at_) return Blob::stream(consume);
  produce(consume);
  whole_ = true;
}

void StreamedBlob::verify() const {
  const std::scoped_lock lock(mutex_);
  if (!whole_) stream([](std::string_view) {});
}

}  // namespace ptspec
