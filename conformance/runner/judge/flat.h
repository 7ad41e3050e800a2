#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "conformance/corpus/corpus.h"
#include "conformance/runner/judge/expected.h"

// The input of writers that handle only a state_dict: names, and tensors as row-major bytes.
namespace ptspec::runner {

// Whether a feature still shows in that input.
bool survives_flattening(std::string_view feature);

// Whether the case tests nothing that the input would lose.
bool fits_flat_input(const corpus::Case& item);

// The dense tensors, each under its dotted name, and each name once.
std::vector<Expected> flat_rows(const Checkpoint& checkpoint);
std::string flat_input(const std::vector<Expected>& rows);

}  // namespace ptspec::runner
