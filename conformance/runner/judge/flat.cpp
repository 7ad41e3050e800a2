#include "conformance/runner/judge/flat.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "conformance/runner/adapter/output.h"
#include "reference/torch/dtype.h"

namespace ptspec::runner {

bool survives_flattening(std::string_view feature) {
  static constexpr std::array<std::string_view, 7> kKept = {
      "zip", "protocol-2", "ordered-dict", "non-ascii", "rank-zero", "high-rank", "empty"};
  const auto dtype = dtype_named(feature);
  return dtype ? info(*dtype).route != Route::Quantized
               : std::ranges::find(kKept, feature) != kKept.end();
}

bool fits_flat_input(const corpus::Case& item) {
  return std::ranges::all_of(item.features, survives_flattening);
}

std::vector<Expected> flat_rows(const Checkpoint& checkpoint) {
  std::vector<Expected> rows;
  std::set<std::string> names;
  for (Expected& row : dense_rows(checkpoint)) {
    row.path = {{dotted(row.path), false}};
    if (names.insert(row.path[0].text).second) rows.push_back(std::move(row));
  }
  return rows;
}

std::string flat_input(const std::vector<Expected>& rows) {
  std::vector<std::string> lines;
  lines.reserve(rows.size());
  for (const Expected& row : rows) lines.push_back(to_json(row, /*by_name=*/true));
  return fmt::format("{{\"version\": {}, \"tensors\": [\n  {}\n]}}\n", kProtocolVersion,
                     fmt::join(lines, ",\n  "));
}

}  // namespace ptspec::runner
