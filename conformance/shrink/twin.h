#pragma once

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

}  // namespace ptspec::shrink
