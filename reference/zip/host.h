#pragma once

#include <cstdint>

namespace ptspec {

// Half of a serialization id comes from std::hash and the order of a std::unordered_set, so it
// depends on the C++ library of the machine that saves.
enum class Host : uint8_t {
  Linux,       // libstdc++ 10 and later
  MacOS,       // libc++
  Windows,     // MSVC
  LinuxGcc9,   // libstdc++ 9
  LinuxGcc8,   // libstdc++ 7 and 8
  LinuxS390x,  // libstdc++ 10 and later, on a big-endian machine
};

}  // namespace ptspec
