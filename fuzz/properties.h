#pragma once

#include <optional>
#include <string>

#include "conformance/check/checker.h"
#include "reference/support/blob.h"
#include "reference/torch/checkpoint.h"

// What must hold for any input at all. Each aborts when it does not.
namespace ptspec::fuzz {

// Runs what `tensors` runs. A refusal must name a rule or a limit.
std::optional<Error> try_reading(const BlobPtr& file);

// Runs what `check` and `tensors` run, and requires that they agree.
rules::Judgement judge_and_read(const BlobPtr& file);

// If `file` loads, with repairs: it saves, to the same value, and as require_stable() demands.
void require_rewritable(const BlobPtr& file);

// For a file that we saved: it loads, and comes back as it is from a save and from a description.
Checkpoint require_stable(const std::string& saved);

}  // namespace ptspec::fuzz
