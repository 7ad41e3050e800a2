#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "conformance/check/remarks.h"

// Many parts advise `ptspec rewrite`, each knowing only its own fault. This takes the advice back
// where another fault makes that command refuse the file.
namespace ptspec::rules {

// A trial costs as much as the rewrite, so a larger file gets only the tests that need no save.
inline constexpr uint64_t kLargestTrial = uint64_t{64} << 20U;

// Throws what `ptspec rewrite` with this profile throws, and writes nothing.
using RewriteTrial = std::function<void(std::string_view profile)>;

void withdraw_futile_advice(std::vector<Remark>& remarks, const RewriteTrial& trial);

}  // namespace ptspec::rules
