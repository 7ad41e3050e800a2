#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "conformance/corpus/corpus.h"
#include "conformance/runner/baseline.h"
#include "conformance/runner/pool.h"
#include "conformance/runner/report/report.h"

// A run of the corpus against one implementation.
namespace ptspec::runner {

using Cases = std::vector<const corpus::Case*>;

// Share I of "I/N", counted from 1. Throws Error::usage.
Cases shard_of(const Cases& cases, std::string_view shard);

// Throws Error::usage if the adapter cannot be started.
Report run_suite(const Implementation& implementation, const corpus::Corpus& corpus,
                 const Cases& cases, const Pace& pace);

// Marks the known failures, and lists the entries that no longer hold.
void apply_baseline(const Baseline& baseline, const corpus::Corpus& corpus, bool filtered,
                    Report& report);

Baseline updated(const Baseline& old, const Report& report);

}  // namespace ptspec::runner
