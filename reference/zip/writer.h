#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "reference/support/blob.h"
#include "reference/support/observer.h"
#include "reference/support/sink.h"
#include "reference/zip/host.h"

namespace ptspec {

struct ZipOptions {
  std::string prefix = "archive";
  uint64_t alignment = 64;
  bool crc = true;
  Host host = Host::Linux;
};

// torch's PyTorchStreamWriter. The caller chooses the records and their order.
class ZipWriter {
 public:
  // Tells an observer about a record's bytes in more detail than "data".
  using Narrator = std::function<void(Observer&)>;

  ZipWriter(Sink& sink, ZipOptions options, Observer* observer = nullptr);
  ~ZipWriter();

  void write_record(std::string_view name, const Blob& data);
  void write_record(std::string_view name, std::string_view data);
  // `produce` writes exactly `size` bytes. An observer hears of them only from `narrate`.
  void write_record(std::string_view name, uint64_t size, const std::function<void(Sink&)>& produce,
                    const Narrator& narrate);
  // For skip_data: the record has its length, zeros for bytes, and CRC 0.
  void write_record_metadata(std::string_view name, uint64_t size);

  // The 40 digits for the records written so far.
  std::string serialization_id() const;

  // The central directory and the end records.
  void write_end_of_file();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ptspec
