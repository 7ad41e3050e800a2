#pragma once

#include <optional>
#include <vector>

#include "conformance/check/expected_file.h"
#include "conformance/check/rules.h"
#include "conformance/trace/locate.h"
#include "reference/load.h"

// Which rules for writers a valid file departs from.
namespace ptspec::rules {

// The first byte at which a file is not what torch writes, and the clause that asks for that byte.
struct Departure {
  trace::Difference difference;
  const Rule* rule = nullptr;
  const Clause* clause = nullptr;
};

// Absent when saving `checkpoint` gives exactly `file`, which must be valid. Throws what save()
// throws.
std::optional<Departure> first_departure(const Checkpoint& checkpoint, const BlobPtr& file);

// For a file that trace::saves_as() denies. Adds to `findings`, which has those of the load, so
// that there is at least one, and no rule twice.
void find_departures(const Checkpoint& checkpoint, const Blob& file, const LoadReport& report,
                     std::vector<Finding>& findings);

// The first instruction that is not the canonical one. After it the memo indices drift apart, so
// there is no telling a second.
std::optional<Finding> pickle_departure(const ExpectedFile& expected, const LoadReport& report);

}  // namespace ptspec::rules
