#pragma once

#include <string>
#include <vector>

#include "conformance/corpus/corpus.h"

namespace ptspec::corpus {

// How the files of a case depart from the manifest, one line each. `has_file` is false for a case
// that is made on demand.
std::vector<std::string> verify(const Case& item, bool has_file);

// The same for every case, and each file in a folder of cases that the manifest does not list.
std::vector<std::string> verify(const Corpus& corpus);

}  // namespace ptspec::corpus
