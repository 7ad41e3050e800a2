#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reference/support/blob.h"
#include "reference/support/error.h"

namespace ptspec {

struct Record {
  std::string name;  // Without the prefix: "data.pkl", "data/0".
  BlobPtr data;      // Inflated. Streaming it checks the CRC, unless that is 0.
  uint32_t crc = 0;
  bool compressed = false;
  uint64_t header_offset = 0;
  uint64_t data_offset = 0;
  // Of its central entry. No value depends on them, but torch.load refuses some.
  uint16_t flags = 0;
  uint16_t disk = 0;
  uint32_t external_attributes = 0;
  std::shared_ptr<const Finding> fault = {};  // Why its data cannot be read, if it cannot.
};

// How a message about one or more records starts: "record 'data/0' and 2 more are".
std::string records_are(const std::vector<const Record*>& records);

// Whether two names are equal but for ASCII case, which torch ignores.
bool same_record_name(std::string_view a, std::string_view b);

// The records of a ZIP file, all under one top folder and with no name twice.
class Archive {
 public:
  Archive(std::string prefix, std::vector<Record> records);

  const std::string& prefix() const { return prefix_; }
  const std::vector<Record>& records() const { return records_; }  // In file order; no folders.
  const Record* find(std::string_view name) const;  // Ignores ASCII case, as torch does.
  // The same, and quicker when it is the record after `previous`, which may be null.
  const Record* find_after(const Record* previous, std::string_view name) const;

 private:
  std::string prefix_;
  std::vector<Record> records_;
  std::vector<uint32_t> by_name_;
};

}  // namespace ptspec
