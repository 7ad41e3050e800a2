#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <memory>
#include <sstream>

#include "conformance/description/description.h"
#include "conformance/oracle/differential/testing.h"
#include "conformance/oracle/modules.h"
#include "conformance/shrink/simplify.h"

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

rc::Seq<Sample> simpler_samples(const Sample& sample) {
  return rc::seq::map(rc::seq::fromContainer(shrink::simplifications(*sample.checkpoint)),
                      [sample](const shrink::Simplification& step) {
                        auto simpler = std::make_shared<Checkpoint>(*sample.checkpoint);
                        step(*simpler);
                        return Sample{simpler};
                      });
}

rc::Gen<Sample> samples_of(const Generator& generator) {
  return [generator](rc::Random random, int /*size*/) {
    random::Choices choices(random.next());
    return rc::shrinkable::shrinkRecur(Sample{std::make_shared<Checkpoint>(generator(choices))},
                                       simpler_samples);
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
  const rc::Gen<Sample> samples = samples_of(generator);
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
