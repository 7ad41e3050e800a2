#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "reference/support/blob.h"
#include "reference/support/sink.h"

// The browser's side: the file that the user chose, and the one that a job makes.
namespace ptspec::web {

struct File {
  std::string name;
  BlobPtr bytes;
};

File chosen_file(std::string name, uint64_t size);

// A job has one. The page gets it only if the job ends well.
class Output final : public Sink {
 public:
  void write(std::string_view bytes) override;
  BlobPtr read_back() const;

 private:
  uint64_t size_ = 0;
};

}  // namespace ptspec::web
