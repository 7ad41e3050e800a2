#pragma once

#include <functional>
#include <vector>

#include "conformance/runner/judge/outcome.h"
#include "conformance/runner/judge/stored_tensor.h"

namespace ptspec::runner {

// The mistakes that put another tensor of the file, whole, in the place of `tensor`.
std::vector<Mistake> find_mixups(const OwnReading& reading, const Tensor& tensor,
                                 const std::function<bool(const Tensor& other)>& is_answer);

}  // namespace ptspec::runner
