#pragma once

#include <string>
#include <string_view>

#include "conformance/features/features.h"
#include "conformance/shrink/sample.h"

namespace ptspec::shrink {

struct Twin {
  Sample sample;
  tags::Features features;
  tags::Features lost;  // Those of the original that no neutral file of ours has.
};

// A small file with nothing private in it. It is saved as `file` was, and has one of each of its
// features, kinds of opcode and library classes. Throws what load() and save() throw.
Twin neutral_twin(const BlobPtr& file);

// For its user: its features, and privacy_report().
std::string twin_report(const Twin& twin);

// That nothing private is left in the sample, or else a list of it under `heading`.
std::string privacy_report(const Sample& sample, std::string_view heading);

}  // namespace ptspec::shrink
