#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/runner/verdict.h"

// A file of known failures: on each line a case id, optionally its verdict, optionally a comment.
namespace ptspec::runner {

struct BaselineLine {
  std::string id;                  // Empty on a line that lists no case.
  std::optional<Verdict> verdict;  // Absent, any failure will do.
  std::string comment;             // From its '#' on.

  friend bool operator==(const BaselineLine&, const BaselineLine&) = default;
};

struct Baseline {
  std::vector<BaselineLine> lines;

  const BaselineLine* find(std::string_view id) const;
  friend bool operator==(const Baseline&, const Baseline&) = default;
};

// Throws Error::usage, which gives the line.
Baseline parse_baseline(std::string_view text);
std::string format_baseline(const Baseline& baseline);

// Lists exactly `failures`. Comments and the order of the lines that stay are kept.
Baseline updated(const Baseline& old, std::map<std::string, Verdict> failures);

}  // namespace ptspec::runner
