#pragma once

#include <filesystem>
#include <string>

#include "conformance/shrink/encoding.h"
#include "reference/support/sink.h"
#include "reference/torch/checkpoint.h"

namespace ptspec::shrink {

// A file in the form in which it shrinks.
struct Sample {
  Checkpoint checkpoint;
  Encoding encoding;
};

// Each throws what load() throws.
Sample load_sample(const std::filesystem::path& path);
Sample load_sample(const BlobPtr& file);

// Without a prefix in the profile, the top folder is "archive", whatever the file is called. A
// sample with an encoding is put together in memory. Each throws what save() throws.
void write_sample(const Sample& sample, Sink& sink);
void write_sample(const Sample& sample, const std::filesystem::path& path);
std::string sample_bytes(const Sample& sample);

// How it differs from a default save: "legacy, protocol 4". Empty if it does not.
std::string save_options(const Sample& sample);

}  // namespace ptspec::shrink
