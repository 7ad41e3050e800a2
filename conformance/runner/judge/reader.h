#pragma once

#include "conformance/corpus/corpus.h"
#include "conformance/runner/adapter/adapter.h"
#include "conformance/runner/judge/outcome.h"

namespace ptspec::runner {

// Asks once, or once for each root key that the reader must be told.
Reply ask_reader(Adapter& adapter, const corpus::Case& item, const corpus::Answer& answer);

// Judges what a reader printed for a file that it may read.
Outcome judge_reading(const Implementation& implementation, const corpus::Case& item,
                      const corpus::Answer& answer, const Output& output);

}  // namespace ptspec::runner
