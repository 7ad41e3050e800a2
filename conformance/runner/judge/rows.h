#pragma once

#include <filesystem>
#include <vector>

#include "conformance/runner/adapter/output.h"
#include "conformance/runner/judge/expected.h"
#include "conformance/runner/judge/outcome.h"

namespace ptspec::runner {

struct RowOptions {
  std::filesystem::path file;  // That the rows were read from. Without it there is no diagnosis.
  bool widens_floats = false;
  bool needs_parts = false;  // Otherwise a part is judged only if it is there.
};

// The gravest departure of `rows` from `expected`.
Outcome judge_rows(std::vector<Expected> expected, const std::vector<Row>& rows,
                   const RowOptions& options);

}  // namespace ptspec::runner
