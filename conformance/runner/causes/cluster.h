#pragma once

#include <optional>
#include <vector>

#include "conformance/runner/causes/evidence.h"
#include "conformance/runner/causes/experiments.h"
#include "conformance/runner/report/report.h"

// Sorts failures into groups that have one cause each.
namespace ptspec::runner {

// A case that was run, whether chosen or as a control.
struct Observation {
  Result* result = nullptr;
  Traits traits;
  const Observation* control = nullptr;  // Null if it has none, or that was not run.

  const Outcome& outcome() const { return result->outcome; }
  bool is_invalid() const { return result->item.expect == corpus::Expect::Invalid; }
};

// A failure that was looked into, and what reducing it gave.
struct Example {
  const Observation* failure = nullptr;
  std::optional<Reduction> reduction;
};

struct Cluster {
  std::vector<const Observation*> members;
  std::vector<Example> examples;  // The simplest first.
  // What all the members have, and no experiment could take away without ending the failure.
  Traits suspects;

  Tally tally() const;
  bool all_fail_like(const Outcome& outcome) const;
};

// The diagnosis that is the same for one bug and differs for two, if the failure has such a one.
const Mistake* telling_mistake(const Outcome& outcome);

// Whether the fault lies in the adapter, and so has nothing to do with what is in the file.
bool blames_adapter(const Outcome& outcome);

// Reduces the first failure that is not yet explained, gives it the others that fail alike and have
// its trigger, and so on; then joins the clusters that are one bug.
// `failures` are in the order in which to look into them. Adds to `evidence` the passing files that
// the experiments find. Without a laboratory, the evidence of the cases has to do.
std::vector<Cluster> find_clusters(const std::vector<const Observation*>& failures,
                                   Evidence& evidence, Laboratory* laboratory);

}  // namespace ptspec::runner
