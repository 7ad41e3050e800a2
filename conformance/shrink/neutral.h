#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "reference/object/graph.h"

// Texts, numbers and classes that say nothing about the user's file. Each can be told by its form,
// so nothing has to remember where a value came from.
namespace ptspec::shrink {

// Made of x, y, z, 0 and punctuation; or a single letter or an index; or a word of torch or numpy.
bool is_neutral_text(std::string_view text);

// One that gives a file its form, such as _modules: with another in its place, it has another.
bool is_library_word(std::string_view text);

// A neutral text with the length, the punctuation and the widths of characters that `text` has.
// Each `number` gives another, which is longer if it has to be.
std::string look_alike(std::string_view text, size_t number = 0);

// w, a, b, c...
std::string plain_name(size_t index);

// Neutral bytes of the same length. As the fields of a date or a time, they are valid.
std::string look_alike_bytes(std::string_view bytes);

// Small, or a power of two.
bool is_neutral_number(int64_t number);

// The power of two with the sign and the number of bits that `number` has.
int64_t look_alike_number(int64_t number);

// The neutral numbers from `least` on that are below `number`, in rising order.
std::vector<int64_t> neutral_numbers_below(int64_t number, int64_t least);

// __main__.Class1, and so on.
bool is_neutral_class(const Global& global);
Global neutral_class(size_t number);

// cpu, or a device that torch itself knows with its index.
bool is_neutral_device(std::string_view location);

}  // namespace ptspec::shrink
