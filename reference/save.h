#pragma once

#include <filesystem>
#include <string>

#include "reference/support/observer.h"
#include "reference/support/sink.h"
#include "reference/torch/checkpoint.h"

// torch.save. Each throws Error, of kind Unsaveable for what the profile's torch refuses or loses.
namespace ptspec {

// Replaces the file only on success. Unless the profile has a prefix, the file's name gives it.
void save(const Checkpoint& checkpoint, const std::filesystem::path& path);

// As to a buffer or an open file, where the default prefix is "archive".
void save(const Checkpoint& checkpoint, Sink& sink, Observer* observer = nullptr);
std::string save_to_string(const Checkpoint& checkpoint, Observer* observer = nullptr);

}  // namespace ptspec
