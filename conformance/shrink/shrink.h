#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "conformance/shrink/sample.h"
#include "conformance/shrink/trait.h"
#include "reference/torch/tensors.h"

// The one shrinker: it makes any checkpoint smaller, plainer and neutral while a predicate holds.
// It heads for {'w': a float32 tensor of two elements}, and starts no process.
namespace ptspec::shrink {

enum class Trial : uint8_t {
  Fails,  // In the same way as the sample that is being shrunk.
  Passes,
  Differs,  // It fails, but in another way.
};

// May throw, which ends the search.
using Predicate = std::function<Trial(const Sample&)>;

struct Options {
  size_t most_tries = 2'000;
  // Tensors that are known to come out wrong. The first is tried on its own before anything else.
  std::vector<Path> suspects;
  // Keeps samples from the predicate, at no cost in tries.
  std::function<bool(const Sample&)> admits;
  // Asked before each try. False ends the search, as when the tries run out.
  std::function<bool()> goes_on;
  // Hears of each sample that takes the place of the one before.
  std::function<void(const Sample&)> on_progress;
  // Set when only the file from which the sample was loaded is known to fail, and not its save.
  bool confirm = false;
  // The search for what must stay goes on past a few things. For a predicate that costs little.
  bool exhaustive = false;
};

// A step that turns the failure into a pass.
struct Cure {
  Trait trait;
  std::string step;  // "make the tensors contiguous"
  Sample passing;
};

struct Result {
  Sample least;
  std::vector<Cure> cures;  // Each is one step from `least`. In the order of Trait.
  size_t tries = 0;
  bool finished = true;   // False if the tries ran out.
  bool vetted = false;    // Each private part of `least` was shown to be needed.
  bool confirmed = true;  // False if `confirm` showed that the save of the sample does not fail.
};

// Gives the same result for the same answers, and never asks twice about the same bytes.
Result shrink(Sample failing, const Predicate& predicate, const Options& options = {});

// One line for each name, number or piece of data in the sample that is not neutral.
std::vector<std::string> private_parts(const Sample& sample);

}  // namespace ptspec::shrink
