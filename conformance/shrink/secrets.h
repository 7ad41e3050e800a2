#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "conformance/shrink/sample.h"
#include "conformance/shrink/slots.h"

namespace ptspec::shrink {

// Something in a sample that is not neutral.
struct Secret {
  std::string shown;  // For its owner: "the text 'encoder'".
  // Puts a look-alike in its place. Empty for a shape or a type, which only the other passes
  // change.
  std::function<void(Sample&)> hide;
};

using Secrets = std::vector<Secret>;

// The owner must be able to read all of a text that stays, within reason.
inline constexpr size_t kLongestShown = 2'000;

// Any of them can be hidden, in their order, in a copy of the sample.
Secrets secrets_of(const Sample& sample);

// secret_names.cpp: classes and their source, the top folder, storage keys and devices.
void add_name_secrets(const Checkpoint& checkpoint, const std::vector<Slot>& slots,
                      Secrets& secrets);

}  // namespace ptspec::shrink
