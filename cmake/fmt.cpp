// fmt's compiled functions, from its headers. Neither conda-forge nor Debian has a static fmt, and
// the shared one would load the C++ runtime that a portable build has inside it.
#define FMT_HEADER_ONLY
#include <fmt/format.h>
