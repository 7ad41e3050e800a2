#pragma once

#include <unistd.h>

#include <cstdio>
#include <string_view>

#include "conformance/cli/progress.h"
#include "reference/support/error.h"
#include "reference/support/sink.h"

namespace ptspec::cli {

// Stops the command at the first failed write, since the rest could be gigabytes.
class StandardOutput final : public Sink {
 public:
  void write(std::string_view bytes) override {
    // On a terminal the output shows the progress, and another line would be drawn over it.
    if (is_terminal(STDOUT_FILENO)) FileProgress::stop();
    if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size()) {
      throw Error::io("could not write to standard output");
    }
  }
};

}  // namespace ptspec::cli
