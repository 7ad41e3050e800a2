#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reference/repair/repair_log.h"
#include "reference/support/blob.h"

// Finds where things lie in a ZIP file, which libzip does not tell. It runs first, so that a fault
// gets a place and libzip allocates for no count that the file cannot back.
//
// A structure is "plain" when it uses nothing of ZIP beyond what torch writes below 4 GiB. libzip
// could then say no more of it than the scanner does.
namespace ptspec::zip {

struct Directory {
  uint64_t start = 0;  // Of the archive in the file. `offset` counts from here.
  uint64_t end = 0;    // Of the archive in the file, after its comment.
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t count = 0;
  bool plain = false;  // Of the end records.
};

struct Extent {
  uint64_t header_offset = 0;
  uint64_t data_offset = 0;
  uint64_t stored_size = 0;
  uint32_t crc = 0;
  bool plain = false;  // Of its entry in the directory.
  std::string name;
};

// From the last end record that leads to a directory.
std::optional<Directory> find_directory(const Blob& file);

// One for each entry, in the directory's order. `archive` starts where the archive does.
std::vector<Extent> scan_extents(const Blob& archive, const Directory& directory, RepairLog& log);

// Whether `bytes` are at `offset`, which may lie outside the file.
bool has_at(const Blob& file, uint64_t offset, std::string_view bytes);

// The contents of the zip64 field among a header's extra fields.
std::optional<std::string_view> find_zip64_extra(std::string_view extras);

}  // namespace ptspec::zip
