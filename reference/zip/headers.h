#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "reference/support/endian.h"

// What the writer and the readers of ZIP headers share.
namespace ptspec::zip {

inline constexpr std::string_view kLocalHeader = "PK\3\4";
inline constexpr std::string_view kDescriptor = "PK\7\10";
inline constexpr std::string_view kCentralEntry = "PK\1\2";
inline constexpr std::string_view kZip64End = "PK\6\6";
inline constexpr std::string_view kZip64Locator = "PK\6\7";
inline constexpr std::string_view kEnd = "PK\5\6";

// Of the fixed part of each.
inline constexpr size_t kLocalHeaderSize = 30;
inline constexpr size_t kCentralEntrySize = 46;
inline constexpr size_t kZip64EndSize = 56;
inline constexpr size_t kZip64LocatorSize = 20;
inline constexpr size_t kEndSize = 22;

// A field that holds its largest value says that the true one is in a zip64 structure.
inline constexpr uint64_t kMax16 = 0xFFFF;
inline constexpr uint64_t kMax32 = 0xFFFF'FFFF;

inline constexpr uint16_t kZip64ExtraId = 1;

// Methods
inline constexpr uint16_t kStored = 0;
inline constexpr uint16_t kDeflate = 8;

// Flags
inline constexpr uint16_t kEncrypted = 0x0001;
inline constexpr uint16_t kHasDescriptor = 0x0008;
inline constexpr uint16_t kUtf8Names = 0x0800;

inline uint64_t field(std::string_view header, size_t offset, size_t width) {
  return from_little_endian(header.substr(offset, width));
}

}  // namespace ptspec::zip
