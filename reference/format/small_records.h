#pragma once

#include <cstdint>
#include <optional>

#include "reference/support/error.h"
#include "reference/zip/archive.h"

// The records that hold a word or a number. Each read_* throws as torch.load does.
namespace ptspec {

const Record* version_record(const Archive& archive);
uint64_t read_version(const Archive& archive);
bool read_is_big_endian(const Archive& archive);
std::optional<uint64_t> read_alignment(const Archive& archive);

// Two of the faults for which they throw, although these cost no values.
std::optional<Finding> missing_version(const Archive& archive);
std::optional<Finding> malformed_alignment(const Archive& archive);

}  // namespace ptspec
