#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

#include "conformance/runner/adapter/words.h"

// Measures a command from a small process between it and us. On Linux the peak memory of a child
// starts at that of its parent, and ours may well be above a reader's.
namespace ptspec::runner {

// Of a process, and of the children that it waited for.
struct Cost {
  double seconds = 0;  // Of the processor, user and system.
  uint64_t bytes = 0;  // The peak of its resident memory.
};

// The first argument that makes ptspec the meter. It is no part of the command line for users.
inline constexpr std::string_view kMeterArgument = "--as-meter";

// Behaves as `command` does, and leaves its cost in `record` when it ends.
Words metered(const Words& command, const std::filesystem::path& ptspec,
              const std::filesystem::path& record);

// Absent if the command did not end by itself.
std::optional<Cost> read_cost(const std::filesystem::path& record);

// The meter's main(). `command` ends with a null pointer.
int run_meter(const char* record, char** command);

}  // namespace ptspec::runner
