#pragma once

#include <cstdint>
#include <string>

#include "reference/object/torch_values.h"

// The bytes of generated storages. `count` is in elements.
namespace ptspec::random {

// No byte is zero, so that a misplaced read shows, and no float is NaN or infinite, so that a
// reader that widens floats loses nothing. A bool is 0 or 1.
std::string random_data(uint64_t seed, DType dtype, int64_t count);

// 1, 2, 3, or bytes that count up.
std::string simple_data(DType dtype, int64_t count);

std::string int64_data(const Dims& values);

}  // namespace ptspec::random
