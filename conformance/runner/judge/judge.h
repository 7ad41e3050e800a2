#pragma once

#include <filesystem>

#include "conformance/corpus/corpus.h"
#include "conformance/runner/adapter/adapter.h"
#include "conformance/runner/judge/outcome.h"

// Runs an implementation on one case, and judges what it did.
namespace ptspec::runner {

// A reader gets every case. A writer gets those that torch wrote and that its input can express.
bool applies_to(const Implementation& implementation, const corpus::Case& item);

Outcome judge(Adapter& adapter, const corpus::Case& item, const corpus::Answer& answer);

}  // namespace ptspec::runner
