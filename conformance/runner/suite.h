#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/corpus/corpus.h"
#include "conformance/corpus/make_case.h"
#include "conformance/runner/baseline.h"
#include "conformance/runner/pool.h"
#include "conformance/runner/report/report.h"

// A run of many cases against one implementation.
namespace ptspec::runner {

// The cases that a run chooses from: those of any number of corpora, and a user's files.
class Suite {
 public:
  // Each throws Error::usage if an id would stand for two different files.
  void add(const corpus::Corpus& corpus);
  void add(corpus::MadeCase file);

  const corpus::Corpus& corpus() const { return all_; }
  corpus::Answer answer_of(const corpus::Case& item) const;

 private:
  void add(const corpus::Case& item);

  corpus::Corpus all_;
  std::map<std::string, size_t> places_;           // In all_.cases, by id.
  std::map<std::string, corpus::Answer> answers_;  // Of the files, by id.
};

using Cases = std::vector<const corpus::Case*>;

// Share I of "I/N", counted from 1. Throws Error::usage.
Cases shard_of(const Cases& cases, std::string_view shard);

// Throws Error::usage if the adapter cannot be started.
Report run_suite(const Implementation& implementation, const Suite& suite, const Cases& cases,
                 const Pace& pace);

// Marks the known failures, and lists the entries that no longer hold. What follows only from a
// release later than the baseline's is marked as newer.
void apply_baseline(const Baseline& baseline, const corpus::Corpus& corpus, bool filtered,
                    Report& report);

Baseline updated(const Baseline& old, const Report& report);

}  // namespace ptspec::runner
