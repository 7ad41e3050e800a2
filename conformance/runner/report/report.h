#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/corpus/corpus.h"
#include "conformance/runner/adapter/implementation.h"
#include "conformance/runner/judge/outcome.h"

// All that a run found, and the views of it that every format shares.
namespace ptspec::runner {

struct Result {
  corpus::Case item;
  Outcome outcome;
  std::string rerun;   // The command, for a failure.
  bool known = false;  // The baseline lists this failure.
  double seconds = 0;

  bool is_new_failure() const { return is_failure(outcome.verdict) && !known; }
};

struct StaleEntry {
  std::string id;
  std::string reason;
};

struct Report {
  std::string name;
  Role role = Role::Reader;
  Level level = Level::Loads;  // Asked of a writer.
  std::string command;
  std::vector<std::string> unsupported;
  std::vector<corpus::FeatureTag> features;
  std::vector<Result> results;
  std::vector<StaleEntry> stale;
  size_t not_run = 0;  // For lack of time.
  double seconds = 0;

  size_t count(Verdict verdict) const;
  size_t count_new_failures() const;
  bool is_ok() const { return count_new_failures() == 0 && stale.empty() && not_run == 0; }
};

// The diagnosis if there is one, else the cause.
const std::string& headline(const Outcome& outcome);

struct Group {
  Verdict verdict = Verdict::Wrong;
  std::string headline;
  std::vector<const Result*> results;  // The simplest first.
};

enum class Known : bool { Omit, Include };

// The failures by cause: the gravest verdict first, and within it the most frequent cause.
std::vector<Group> group_failures(const Report& report, Known known);

struct Fact {
  std::string_view label;
  std::string text;  // Not yet escaped, and perhaps of several lines.
};

// What a reader of any report is told of one failure.
std::vector<Fact> facts_of(const Result& result);

// Each is something to mend in the adapter, said once for the whole run.
std::vector<std::string> advice_on(const Report& report);

std::string counted(size_t count, std::string_view noun);  // "1 case", "2 cases"
std::string summary_of(const Report& report);              // "300 cases: 298 pass, 2 wrong"
std::string levels_of(const Report& report);               // Empty for a reader.

}  // namespace ptspec::runner
