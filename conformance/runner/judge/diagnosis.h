#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "conformance/runner/adapter/output.h"
#include "conformance/runner/judge/expected.h"
#include "conformance/runner/judge/outcome.h"

// Says how a row departs from the expected one, and which known mistakes give exactly that.
namespace ptspec::runner {

// A row's logical values.
struct Given {
  std::string sha256;
  std::optional<std::string> bytes;
};

// Whether its values are few enough to hold, and to work out again for each mistake.
bool is_small(const Expected& expected);

Outcome diagnose_dtype(const Expected& expected, const Row& row);
Outcome diagnose_shape(const Expected& expected, const Row& row);
Outcome diagnose_values(const Expected& expected, Given given, const std::filesystem::path& file,
                        bool widened);

// `stray` is a row with the right values under a name that nothing has, if there is one.
Outcome diagnose_missing(const Expected& expected, const Row* stray);

}  // namespace ptspec::runner
