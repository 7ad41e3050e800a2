#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "reference/support/blob.h"

namespace ptspec {

// The CRC-32 of `bytes`, following on from that of the bytes before them.
uint32_t update_crc(uint32_t crc, std::string_view bytes);

// For a record that is in no ZIP file. Left at 0, its CRC would say that it was saved without one.
uint32_t crc_of(const Blob& bytes);

// `bytes`, which must have the claimed CRC when they are streamed or verified.
// A CRC of 0 is what torch writes when told to compute none, and is not checked.
struct CrcClaim {
  uint32_t crc = 0;
  std::string record;   // For the message.
  uint64_t offset = 0;  // Likewise.
};
BlobPtr checked_blob(BlobPtr bytes, CrcClaim claim);

}  // namespace ptspec
