#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/runner/judge/outcome.h"
#include "conformance/runner/judge/stored_tensor.h"

// The known mistakes that change a tensor's values. Each is made on purpose, and its result is held
// against the reader's answer.
namespace ptspec::runner {

// `doing` completes "this is what ... gives".
Mistake mistake(std::string_view name, std::string_view doing, std::string_view rule,
                Fit fit = Fit::Close);

using IsAnswer = std::function<bool(const BlobPtr& guess)>;

// Those that give the answer for one tensor, the plainest first. Unless `among` is null, only those
// are tried. A large tensor is tried for the commonest mistakes alone.
std::vector<Mistake> find_mistakes(const OwnReading& reading, const Tensor& tensor,
                                   const IsAnswer& is_answer, const std::vector<Mistake>* among);

}  // namespace ptspec::runner
