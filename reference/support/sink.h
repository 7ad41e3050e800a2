#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "reference/support/blob.h"

namespace ptspec {

// Where written bytes go.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void write(std::string_view bytes) = 0;

  // Writes zeros. A file leaves a hole instead.
  virtual void skip(uint64_t count) {
    zero_blob(count)->stream([this](std::string_view zeros) { write(zeros); });
  }
};

class StringSink final : public Sink {
 public:
  void write(std::string_view more) override { bytes += more; }
  std::string bytes;
};

class CallbackSink final : public Sink {
 public:
  explicit CallbackSink(Blob::Consumer consume) : consume_(std::move(consume)) {}
  void write(std::string_view bytes) override { consume_(bytes); }

 private:
  Blob::Consumer consume_;
};

class NullSink final : public Sink {
 public:
  void write(std::string_view /*bytes*/) override {}
  void skip(uint64_t /*count*/) override {}
};

}  // namespace ptspec
