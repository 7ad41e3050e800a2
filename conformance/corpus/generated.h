#pragma once

#include <filesystem>
#include <string>

#include "conformance/corpus/corpus.h"

// The last step of `corpus generate`.
namespace ptspec::corpus {

struct Generated {
  std::filesystem::path drafts;  // Has ID.json and ID.pt for each case.
  std::filesystem::path docs;    // Has the README, the licence and the schemas.
  std::string torch;
  std::string preamble;
};

// Makes `folder` hold those cases and no others, and counts the files that changed. Throws
// Error::usage if it holds a user's case.
size_t store_generated(const Generated& generated, const std::filesystem::path& folder);

// Throws Error::usage if a case came from `corpus add` or `corpus random`.
void require_no_users_cases(const Corpus& corpus);

}  // namespace ptspec::corpus
