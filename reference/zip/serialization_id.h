#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "reference/zip/archive.h"
#include "reference/zip/host.h"

// A serialization id is two numbers of 20 digits: a hash of the records' names, and one of their
// CRCs.
namespace ptspec {

// Folds one more value into either half.
constexpr uint64_t hash_combine(uint64_t seed, uint64_t value) {
  return seed ^ (value + 0x9E3779B9 + (seed << 6U) + (seed >> 2U));
}

// The first half. torch folds the names in the order in which a std::unordered_set yields them.
uint64_t hash_names(Host host, std::span<const std::string_view> names_in_file_order);

std::string format_serialization_id(uint64_t name_hash, uint64_t crc_hash);

// The first host, in the order of the enum, that gives the name hash in the archive's id.
std::optional<Host> detect_host(const Archive& archive);

}  // namespace ptspec
