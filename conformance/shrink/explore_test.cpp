#include "conformance/shrink/explore.h"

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

using testing::ElementsAre;
using testing::HasSubstr;

const Features kBarest = {"zip", "protocol-2", "int16"};

using Fault = std::function<bool(const Tensor&)>;

// The shrunk form of the first random checkpoint in which a tensor shows the fault.
Checkpoint shrunk_for(const Fault& fault) {
  const auto fails = [&](const Checkpoint& checkpoint) {
    return std::ranges::any_of(list_tensors(checkpoint.graph, checkpoint.root),
                               [&](const FoundTensor& found) { return fault(*found.dense); });
  };
  for (uint64_t index = 40; index < 5'000; ++index) {
    Checkpoint checkpoint = random_checkpoint(1, index, explorable_features());
    if (fails(checkpoint)) return shrink(std::move(checkpoint), explorable_features(), fails);
  }
  throw std::runtime_error("no random checkpoint shows the fault");
}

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
  EXPECT_EQ(files.size(), 494536);
  EXPECT_EQ(update_crc(0, files), 814714945);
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
    if (!census(checkpoint.graph, checkpoint.root).has_cycle) continue;
    NullSink sink;
    ASSERT_NO_THROW(save(checkpoint, sink)) << seed;
  }
}

TEST(Shrink, LeavesOneTensorWithTheLeastThatFails) {
  const Checkpoint shrunk =
      shrunk_for([](const Tensor& t) { return t.size.size() >= 3 && t.offset >= 5; });
  const auto& tensor = shrunk.graph.get<Tensor>(shrunk.root);
  EXPECT_THAT(tensor.size, ElementsAre(1, 1, 1));
  EXPECT_EQ(tensor.offset, 5);
  EXPECT_EQ(shrunk.profile, Profile{});
  EXPECT_EQ(to_python(shrunk, "a.pt"), R"(import torch

v0 = torch.arange(1, 7).to(torch.float32)
value = v0.as_strided((1, 1, 1), (1, 1, 1), 5)
torch.save(value, "a.pt")
)");
}

TEST(Shrink, KeepsTheDtypeAndTheStridesThatFail) {
  const Checkpoint shrunk = shrunk_for([](const Tensor& t) {
    return t.dtype == DType::Int16 && t.size.size() == 2 && t.size[0] > 1 && t.size[1] > 1 &&
           t.stride[0] == 1 && t.stride[1] >= t.size[0];
  });
  EXPECT_THAT(to_python(shrunk, "a.pt"),
              HasSubstr("(1, 5).to(torch.int16)\nvalue = v0.as_strided((2, 2), (1, 2), 0)"));
}

TEST(Shrink, StaysWithinTheAllowedFeatures) {
  const Checkpoint shrunk =
      shrink(random_checkpoint(3, 50, kBarest), kBarest, [](const Checkpoint&) { return true; });
  EXPECT_EQ(features_of(shrunk), kBarest);
  EXPECT_EQ(census(shrunk.graph, shrunk.root).values.size(), 2);  // A dict and its tensor.
}

TEST(Shrink, StopsAfterTheGivenNumberOfTries) {
  int tries = 0;
  const auto counts = [&](const Checkpoint&) { return ++tries < 0; };
  shrink(random_checkpoint(3, 50, explorable_features()), explorable_features(), counts, 3);
  EXPECT_EQ(tries, 3);
}

TEST(ToPython, KeepsAFileNameInsideItsLiteral) {
  Checkpoint checkpoint;
  checkpoint.root = make_tensor(checkpoint.graph, DType::UInt8, {1}, "\x09");
  EXPECT_THAT(to_python(checkpoint, "a\"\n\xff.pt"), HasSubstr(R"("a\"\x0a\udcff.pt")"));
}

}  // namespace
}  // namespace ptspec::random
