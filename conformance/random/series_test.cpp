#include "conformance/random/series.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "conformance/random/generate.h"
#include "conformance/random/slots.h"
#include "reference/load.h"
#include "reference/save.h"
#include "reference/support/error.h"
#include "reference/torch/tensors.h"
#include "reference/torch/values.h"
#include "reference/zip/crc.h"

namespace ptspec::random {
namespace {

const Features kBarest = {"zip", "protocol-2", "int16"};

TEST(RandomCheckpoint, ReachesEveryExplorableFeatureAndLoadsBack) {
  Features met;
  for (uint64_t index = 0; index < 400; ++index) {
    const Checkpoint checkpoint = random_checkpoint(1, index, explorable_features());
    met.merge(features_of(checkpoint));
    const Checkpoint loaded = load(memory_blob(save_to_string(checkpoint)));
    const size_t rows = list_tensors(checkpoint.graph, checkpoint.root).size();
    ASSERT_GT(rows, 0);
    ASSERT_EQ(list_tensors(loaded.graph, loaded.root).size(), rows) << index;
  }
  EXPECT_EQ(met, explorable_features());
}

TEST(RandomCheckpoint, KeepsAwayFromEachFeatureThatIsNotAllowed) {
  for (const std::string& lacking : explorable_features()) {
    Features allowed = explorable_features();
    allowed.erase(lacking);
    for (uint64_t index = 20; index < 30; ++index) {
      ASSERT_FALSE(features_of(random_checkpoint(2, index, allowed)).contains(lacking)) << lacking;
    }
  }
}

TEST(RandomCheckpoint, NeedsOnlyAContainerAProtocolAndADtype) {
  EXPECT_EQ(features_of(random_checkpoint(3, 50, kBarest)), kBarest);
  for (const std::string& lacking : kBarest) {
    Features allowed = kBarest;
    allowed.erase(lacking);
    EXPECT_THROW(random_checkpoint(3, 0, allowed), Error) << lacking;
  }
}

// People quote seeds in bug reports, so every compiler must make the same series of them.
TEST(RandomCheckpoint, IsTheSameOnEveryMachine) {
  std::string files;
  for (uint64_t index = 0; index < 100; ++index) {
    files += save_to_string(random_checkpoint(7, index, explorable_features()));
  }
  EXPECT_EQ(files.size(), 556320);
  EXPECT_EQ(update_crc(0, files), 146971833);
}

TEST(Generate, TakesAnyBytesAsItsChoices) {
  const Plan plan{.allowed = explorable_features()};
  for (const int byte : {0, 1, 7, 128, 255}) {
    const std::vector<uint8_t> bytes(byte == 0 ? 0 : 300, static_cast<uint8_t>(byte));
    Choices choices(bytes);
    EXPECT_TRUE(std::ranges::includes(plan.allowed, features_of(generate(choices, plan)))) << byte;
  }
}

// A tuple inside a list may hold an outer tuple, but must not then be reused directly in that one.
TEST(Generate, ClosesNoCycleOfTuplesAlone) {
  const Plan plan{.allowed = {"zip", "protocol-2", "int8", "sequences", "nested-containers",
                              "shared-objects", "cycles"},
                  .size = 40,
                  .large = false};
  for (uint64_t seed = 0; seed < 20'000; ++seed) {
    Choices choices(seed);
    const Checkpoint checkpoint = generate(choices, plan);
    if (!reachable_from(checkpoint.graph, checkpoint.root).has_cycle) continue;
    NullSink sink;
    ASSERT_NO_THROW(save(checkpoint, sink)) << seed;
  }
}

}  // namespace
}  // namespace ptspec::random
