#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/runner/judge/expected.h"
#include "conformance/runner/judge/outcome.h"

// The known mistakes that change a tensor's values. Each is made on purpose, and its result is held
// against the reader's answer.
namespace ptspec::runner {

// `doing` completes "this is what ... gives".
Mistake mistake(std::string_view name, std::string_view doing, std::string_view rule,
                Fit fit = Fit::Close);

using IsAnswer = std::function<bool(std::string guess)>;

// Those that give the answer for one tensor of `file`, the plainest first.
std::vector<Mistake> find_mistakes(const std::filesystem::path& file, const Expected& expected,
                                   const IsAnswer& is_answer);

}  // namespace ptspec::runner
