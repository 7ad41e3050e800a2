#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reference/support/blob.h"

// The central directory of a ZIP file, as miniz reads it for torch.load. A general ZIP library sees
// some archives otherwise: it renames an entry by an extra field, or refuses a name that is not
// UTF-8. Here a name is its bytes, and no extra field counts but the zip64 one.
namespace ptspec::zip {

struct Directory {
  uint64_t start = 0;  // Of the archive in the file. `offset` counts from here.
  uint64_t end = 0;    // Of the archive in the file, after its comment.
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t count = 0;
};

struct CentralEntry {
  std::string name;
  uint16_t flags = 0;
  uint16_t method = 0;
  uint32_t crc = 0;
  uint64_t size = 0;
  uint64_t stored_size = 0;
  uint16_t disk = 0;
  uint32_t external_attributes = 0;
  uint64_t header_offset = 0;
  uint64_t entry_offset = 0;  // Of this entry itself.
};

// From the last end record that leads to a directory.
std::optional<Directory> find_directory(const Blob& file);

// In the directory's order. `archive` starts where the archive does.
std::vector<CentralEntry> read_directory(const Blob& archive, const Directory& directory);

// The contents of the zip64 field among a header's extra fields.
std::optional<std::string_view> find_zip64_extra(std::string_view extras);

}  // namespace ptspec::zip
