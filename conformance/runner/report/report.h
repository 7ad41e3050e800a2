#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/corpus/corpus.h"
#include "conformance/runner/adapter/adapter.h"
#include "conformance/runner/judge/outcome.h"
#include "conformance/runner/report/growth.h"

// All that a run found, and the views of it that every format shares.
namespace ptspec::runner {

struct Result {
  corpus::Case item;
  Outcome outcome;
  Role role = Role::Reader;
  std::optional<size_t> cause;  // Of a failure: its place in Report::causes.
  std::string rerun;            // The command, for a failure.
  bool known = false;           // The baseline lists this failure.
  bool newer = false;           // Only a release later than the baseline's calls it one.
  bool empty_pass = false;  // A refusal by a reader that does not read the case's control either.
  double seconds = 0;

  bool is_new_failure() const { return is_failure(outcome.verdict) && !known && !newer; }
};

// One bug, or one thing that the implementation lacks.
struct Cause {
  std::string title;                 // "refuses every file with a tensor that is not contiguous"
  Verdict verdict = Verdict::Wrong;  // The gravest of its cases'.
  std::string example;               // The id of the case that it was found in.
  // The smallest pair known, as Python or as case ids. Either may be empty.
  std::string fails;
  std::string passes;
  std::vector<std::string> features;  // Those that it is about.
  size_t wins = 0;                    // Its cases that no other cause is known to fail too.
};

struct Experiments {
  size_t budget = 0;
  size_t runs = 0;
  bool ran_out = false;  // Of runs or of time, with work left to do.
};

struct StaleEntry {
  std::string id;
  std::string reason;
  bool newer = false;  // A release later than the baseline's changed how the case is judged.
};

struct Report {
  std::string name;
  Role role = Role::Reader;
  Level level = Level::Loads;  // Asked of a writer.
  std::string command;
  std::vector<std::string> unsupported;
  std::vector<corpus::FeatureTag> features;
  std::vector<Result> results;
  std::vector<Cause> causes;
  Experiments experiments;
  std::optional<Growth> growth;
  std::vector<AdapterFault> adapter_faults;
  bool adapter_faults_are_newer = false;
  std::string baseline_release;  // Empty without a baseline.
  std::vector<StaleEntry> stale;
  size_t not_run = 0;  // For lack of time.
  double seconds = 0;

  size_t count(Verdict verdict) const;
  size_t count_new_failures() const;
  size_t count_empty_passes() const;
  size_t count_skips() const;
  bool is_ok() const;
};

struct Group {
  const Cause* cause = nullptr;
  std::vector<const Result*> results;  // The cause's example first, and then the simplest.
};

enum class Known : bool { Omit, Include };

// The failures by cause: the gravest verdict first, and within it the most frequent cause.
std::vector<Group> group_failures(const Report& report, Known known);

// "7 cases". A title tells only of the gravest verdict, so with several: "7 cases: 5 wrong, 2
// crash".
std::string cases_of(const Group& group);

struct Fact {
  std::string_view label;
  std::string text;  // Not yet escaped, and perhaps of several lines.
};

// What a reader of any report is told of one failure, beside the heading that it stands under.
std::vector<Fact> facts_of(const Result& result, std::string_view heading);

// The pair of files that shows a cause.
std::vector<Fact> facts_of(const Cause& cause);

// Each is something to fix in the adapter, said once for the whole run.
std::vector<std::string> advice_on(const Report& report);

// All that concerns the run and no one case: the adapter, the baseline, the experiments.
std::vector<Fact> notes_on(const Report& report);

// " (known)", " (newer than the baseline)", or nothing.
std::string_view standing_of(const Result& result);

std::string counted(size_t count, std::string_view noun);  // "1 case", "2 cases"
std::string summary_of(const Report& report);              // "300 cases: 298 pass, 2 wrong"
std::string levels_of(const Report& report);               // Empty for a reader.

}  // namespace ptspec::runner
