#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conformance/cli/command.h"
#include "conformance/corpus/corpus.h"

// What the subcommands of `corpus` share.
namespace ptspec::cli {

// Which corpus, and which of its cases.
struct CaseFilter {
  std::optional<std::string> folder;
  std::vector<std::string> only;
  std::vector<std::string> tiers;
  std::vector<std::string> features;

  void add_to(Command& command);
  corpus::Corpus open_corpus() const;
  // Repeating an option widens the choice, and each different option narrows it.
  std::vector<corpus::Case> choose_from(corpus::Corpus all) const;
};

void add_corpus_export(Command& parent);
void add_corpus_editing(Command& parent);  // add, random, regenerate and remove

}  // namespace ptspec::cli
