#pragma once

#include <cstdint>
#include <string>

#include "reference/object/torch_values.h"

// The bytes of generated storages. `count` is in elements.
namespace ptspec::random {

// No byte is zero, so that a misplaced read shows, and no float is NaN or infinite, so that a
// reader that widens floats loses nothing. A bool is 0 or 1.
std::string random_data(uint64_t seed, DType dtype, int64_t count);

// Data that one short line of Python makes, and that line: an expression for a tensor of rank 1.
std::string simple_data(DType dtype, int64_t count);
std::string simple_data_source(DType dtype, int64_t count);

std::string int64_data(const Dims& values);

}  // namespace ptspec::random
