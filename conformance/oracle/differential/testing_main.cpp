#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <set>
#include <sstream>

#include "conformance/description/description.h"
#include "conformance/oracle/differential/testing.h"
#include "conformance/oracle/modules.h"
#include "conformance/shrink/shrink.h"
#include "reference/object/walk.h"

namespace ptspec::oracle {
namespace {

constexpr size_t kLongestDescription = 6'000;

uint64_t number_from_environment(const char* name, uint64_t otherwise) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == '\0') return otherwise;
  char* end = nullptr;
  const uint64_t number = std::strtoull(text, &end, 10);
  if (*end != '\0' || number == 0 || *text == '-') {
    throw std::invalid_argument(std::string(name) + " must be a positive number, not " + text);
  }
  return number;
}

// RapidCheck copies its values freely.
struct Sample {
  std::shared_ptr<const Checkpoint> checkpoint;
};

void showValue(const Sample& sample, std::ostream& out) {
  const std::string text = description::dump(*sample.checkpoint, description::Data::Omit);
  out << text.substr(0, kLongestDescription) << (text.size() > kLongestDescription ? "..." : "");
}

std::set<std::string> globals_in(const Checkpoint& checkpoint) {
  std::set<std::string> names;
  for (const Ref ref : reachable(checkpoint.graph, checkpoint.root)) {
    const auto* global = checkpoint.graph.get_if<Global>(ref);
    if (global != nullptr) names.insert(global->module + '.' + global->name);
  }
  return names;
}

// The classes are real ones here, so none may get a neutral name.
Sample shrunk(const Checkpoint& failing, const Property& property) {
  const std::set<std::string> names = globals_in(failing);
  const auto trial = [&](const shrink::Sample& sample) {
    try {
      return property(sample.checkpoint) ? shrink::Trial::Fails : shrink::Trial::Passes;
    } catch (const std::exception&) {
      return shrink::Trial::Differs;
    }
  };
  const auto can_be_built = [&](const shrink::Sample& sample) {
    return sample.checkpoint.profile.torch == failing.profile.torch &&
           std::ranges::includes(names, globals_in(sample.checkpoint));
  };
  return {std::make_shared<Checkpoint>(
      shrink::shrink({failing}, trial, {.admits = can_be_built}).least.checkpoint)};
}

// RapidCheck asks for what a sample shrinks to only when it has failed.
rc::Gen<Sample> samples_of(const Generator& generator, const Property& property) {
  return [&](rc::Random random, int /*size*/) {
    random::Choices choices(random.next());
    return rc::shrinkable::shrink(
        rc::fn::constant(Sample{std::make_shared<Checkpoint>(generator(choices))}),
        [&](const Sample& sample) {
          return rc::seq::just(rc::shrinkable::just(shrunk(*sample.checkpoint, property)));
        });
  };
}

}  // namespace

py::Object evaluate(const std::string& source) {
  const py::Object names = py::dict();
  names.set_item(py::str("fixtures"), fixtures());
  py::import("builtins").attr("exec")("import collections, sys, numpy, torch\n" + source, names);
  return names.attr("get")("value");
}

int graph_count() {
  return static_cast<int>(number_from_environment("PTSPEC_GRAPHS", kUsualGraphCount));
}

random::Plan full_plan() {
  return {.allowed = random::exact_features(), .base = running_profile(), .internals = true};
}

Generator generator_for(const random::Plan& plan) {
  return [plan](random::Choices& choices) { return random::generate(choices, plan); };
}

Mismatch falsify(int count, const Generator& generator, const Property& property) {
  rc::detail::TestParams params;
  params.seed = number_from_environment("PTSPEC_SEED", 1);
  params.maxSuccess = std::max(count, 1);
  const rc::Gen<Sample> samples = samples_of(generator, property);
  Mismatch first;
  const rc::detail::TestResult result = rc::detail::checkTestable(
      [&] {
        const Mismatch mismatch = property(*(*samples).checkpoint);
        if (!first) first = mismatch;
        if (mismatch) RC_FAIL(*mismatch);
      },
      rc::detail::TestMetadata{}, params);
  if (result.is<rc::detail::SuccessResult>()) return std::nullopt;
  std::ostringstream report;
  report << "To repeat this, set PTSPEC_SEED=" << params.seed << " PTSPEC_GRAPHS=" << graph_count()
         << " with torch " << torch_version() << ".\n";
  rc::detail::printResultMessage(result, report);
  if (first) report << "\nBefore shrinking: " << *first;
  return report.str();
}

}  // namespace ptspec::oracle

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  setenv("RC_PARAMS", "seed=1", 0);  // Or RapidCheck announces a random seed, which is not used.
  using namespace ptspec;
  oracle::start_quietly();
  testing::Test::RecordProperty("torch", oracle::torch_version());
  testing::Test::RecordProperty("python", to_string(oracle::running_profile().pickle.python));
  return RUN_ALL_TESTS();
}
