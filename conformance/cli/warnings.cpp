#include "conformance/cli/warnings.h"

#include <fmt/format.h>

#include <filesystem>

#include "reference/io/file.h"

namespace ptspec::cli {

void warn(const std::string& file, const Finding& finding) {
  fmt::print(stderr, "ptspec: {}\n", rules::warning_text(file, finding));
}

rules::ReadBack read_back(const std::string& output) {
  return [output] {
    std::error_code unknown;
    return std::filesystem::is_regular_file(output, unknown) ? open_file(output) : nullptr;
  };
}

}  // namespace ptspec::cli
