#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "conformance/runner/judge/expected.h"
#include "conformance/runner/judge/outcome.h"

namespace ptspec::runner {

// The mistakes that put another tensor of `file`, whole, in the place of the expected one.
std::vector<Mistake> find_mixups(const std::filesystem::path& file, const Expected& expected,
                                 const std::function<bool(const Expected& other)>& is_answer);

}  // namespace ptspec::runner
