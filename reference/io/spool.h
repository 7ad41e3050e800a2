#pragma once

#include <memory>

#include "reference/support/scratch.h"

namespace ptspec {

// A scratch of which all but the latest few MiB lie in an unnamed temporary file.
std::shared_ptr<Scratch> make_spool();

}  // namespace ptspec
