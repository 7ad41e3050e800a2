#pragma once

#include <filesystem>

#include "conformance/corpus/corpus.h"
#include "conformance/runner/adapter/adapter.h"
#include "conformance/runner/judge/outcome.h"

namespace ptspec::runner {

// Puts the writer's input in `folder`, and names an output there.
Request prepare_writing(const Implementation& implementation, const corpus::Case& item,
                        const corpus::Answer& answer, const std::filesystem::path& folder);

// Finds the level that `written` reaches, and why it reaches no higher.
Outcome judge_writing(const Implementation& implementation, const corpus::Case& item,
                      const corpus::Answer& answer, const std::filesystem::path& written);

}  // namespace ptspec::runner
