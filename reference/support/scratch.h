#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "reference/support/blob.h"
#include "reference/support/sink.h"

namespace ptspec {

// A place for bytes that come only once and in order, as from a pipe or an inflater, so that they
// can be read at any offset. What is written to it is added to its end.
class Scratch : public Blob, public Sink {
 public:
  // Adds all that `source` streams, and gives the offset of its start. Safe from several threads.
  virtual uint64_t append(const Blob& source) = 0;
};

using MakeScratch = std::function<std::shared_ptr<Scratch>()>;

// The base of a blob that can only stream. It goes into the scratch at the first read().
class StreamedBlob : public Blob {
 public:
  explicit StreamedBlob(std::shared_ptr<Scratch> scratch) : scratch_(std::move(scratch)) {}

  void read(uint64_t offset, std::span<char> out) const final;
  void stream(const Consumer& consume) const final;
  void verify() const final;

 protected:
  // As stream(), and throws if the bytes are not whole.
  virtual void produce(const Consumer& consume) const = 0;

 private:
  std::shared_ptr<Scratch> scratch_;
  mutable std::recursive_mutex mutex_;
  mutable std::optional<uint64_t> kept_at_;
  mutable bool whole_ = false;
};

}  // namespace ptspec
