#pragma once

#include <optional>
#include <string>

#include "reference/io/posix.h"
#include "reference/support/blob.h"
#include "reference/support/sink.h"

namespace ptspec {

// Keeps bytes that come only once and in order, from a pipe or an inflater, so that they can be
// read at any offset. All but the latest few MiB lie in an unnamed temporary file.
class Spool final : public Blob, public Sink {
 public:
  void write(std::string_view bytes) override;
  uint64_t size() const override { return spilled_ + latest_.size(); }
  void read(uint64_t offset, std::span<char> out) const override;

 private:
  std::optional<Descriptor> file_;
  uint64_t spilled_ = 0;
  std::string latest_;
};

}  // namespace ptspec
