#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "conformance/oracle/differential/compare.h"
#include "conformance/random/generate.h"

// What the tests of this folder share. It is defined beside their main(), in testing_main.cpp.
namespace ptspec::oracle {

// Runs `source` after `import torch` and its like, and gives the variable `value`.
py::Object evaluate(const std::string& source);

// $PTSPEC_GRAPHS, or 10,000: how many graphs the main property compares. The others take a share.
int graph_count();
inline constexpr int kUsualGraphCount = 10'000;

// The plan that reaches everything which the running torch can build.
random::Plan full_plan();

using Generator = std::function<Checkpoint(random::Choices&)>;
using Property = std::function<Mismatch(const Checkpoint&)>;

Generator generator_for(const random::Plan& plan);

// Has RapidCheck try `count` checkpoints from the seed $PTSPEC_SEED, or 1. Gives the report of a
// failure: the seed, the shrunk checkpoint as a description, and the property's message for it.
Mismatch falsify(int count, const Generator& generator, const Property& property);

}  // namespace ptspec::oracle
