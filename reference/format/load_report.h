#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "reference/support/blob.h"
#include "reference/support/error.h"
#include "reference/support/version.h"
#include "reference/zip/archive.h"
#include "reference/zip/host.h"

namespace ptspec {

// What a file shows of the program that wrote it. A profile is one choice within this.
struct WriterEvidence {
  Version oldest;  // The releases of torch that fit. None does if this is the later of the two.
  Version newest;
  std::optional<Host> host;
  bool python2 = false;
};

// What a load saw besides the value. It is filled as the load goes, so also up to a fault.
struct LoadReport {
  std::optional<Archive> archive;  // Absent for a legacy file.
  // The object's pickle is in this blob from `pickle_start`: data.pkl, or the whole legacy file.
  BlobPtr pickle;
  uint64_t pickle_start = 0;
  std::optional<uint64_t> pickle_file_offset;  // Of pickle_start; absent when it is compressed.
  bool big_endian = false;
  std::vector<Finding> findings;            // Departures from the rules that cost no values.
  std::optional<uint64_t> next_checkpoint;  // Where another one follows a legacy checkpoint.
  std::vector<size_t> unused_records = {};  // As places in the archive's records.
  WriterEvidence writer = {};
  uint64_t file_bytes = 0;    // Before any inflating; limits go by it.
  bool drops_values = false;  // The pickle pops something, as in a cycle through a tuple.
};

}  // namespace ptspec
