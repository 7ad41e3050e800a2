#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "conformance/runner/adapter/output.h"
#include "conformance/runner/judge/expected.h"
#include "conformance/runner/judge/outcome.h"

namespace ptspec::runner {

struct RowOptions {
  std::filesystem::path file;  // That the rows were read from. Without it there is no diagnosis.
  bool widens_floats = false;
  bool needs_parts = false;  // Otherwise a part is judged only if it is there.
  bool inside_objects = false;
  bool by_last_key = false;
  std::set<std::string, std::less<>> skipped;  // A tensor with one of these features may be absent.
  bool (*is_optional)(const Path&) = nullptr;  // So may one at such a path, and that is no skip.
};

// The gravest departure of `rows` from `expected`, with a list of them all.
Outcome judge_rows(const std::vector<Expected>& expected, const std::vector<Row>& rows,
                   const RowOptions& options);

}  // namespace ptspec::runner
