#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/corpus/corpus.h"
#include "conformance/runner/release.h"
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
  Release release = Release::first();  // That wrote it.

  // Whether a later release added the case. A user's own cases are never newer.
  bool predates(const corpus::Case& item) const {
    return !item.source && is_after(item.added, release);
  }
  const BaselineLine* find(std::string_view id) const;
  friend bool operator==(const Baseline&, const Baseline&) = default;
};

// These two throw Error::usage, which gives the line.
Baseline parse_baseline(std::string_view text);
Baseline read_baseline(const std::filesystem::path& path);
std::string format_baseline(const Baseline& baseline);

// Lists exactly `failures`. It is of the current release. Comments and the order of the lines that
// stay are kept.
Baseline updated(const Baseline& old, std::map<std::string, Verdict> failures);

}  // namespace ptspec::runner
