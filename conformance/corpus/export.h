#pragma once

#include <filesystem>
#include <vector>

#include "conformance/corpus/corpus.h"

namespace ptspec::corpus {

// What becomes of the cases that are too large to keep.
enum class Large : bool { Leave, Make };

// Makes `folder`, which must be new or empty, a corpus of `cases`, which are from `corpus`.
// It appears whole or not at all. With Large::Make, the on-demand cases become ordinary ones.
// Throws Error.
void export_to(const Corpus& corpus, const std::vector<Case>& cases, Large large,
               const std::filesystem::path& folder);

}  // namespace ptspec::corpus
