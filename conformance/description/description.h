#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "reference/io/progress.h"
#include "reference/support/sink.h"
#include "reference/torch/checkpoint.h"

// A checkpoint as JSON, with nothing lost. docs/description.md has the format.
namespace ptspec::description {

inline constexpr int kVersion = 1;

// Without the data, a description gives each storage's size alone and cannot be written.
enum class Data : bool { Omit, Include };

void dump(const Checkpoint& checkpoint, Data data, Sink& sink);
std::string dump(const Checkpoint& checkpoint, Data data = Data::Include);

// Each throws an Error that gives the place.
Checkpoint parse(std::string_view text);
Checkpoint read(const std::filesystem::path& path, const ReadWatcher& on_read = {});

}  // namespace ptspec::description
