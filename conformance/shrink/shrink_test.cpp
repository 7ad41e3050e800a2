#include "conformance/shrink/shrink.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "conformance/random/series.h"
#include "conformance/random/slots.h"
#include "conformance/shrink/python.h"
#include "reference/load.h"
#include "reference/save.h"
#include "reference/support/error.h"
#include "reference/torch/tensors.h"
#include "reference/torch/values.h"
#include "reference/zip/crc.h"

namespace ptspec::shrink {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const random::Features kBarest = {"zip", "protocol-2", "int16"};

using Fault = std::function<bool(const Tensor&)>;

// The shrunk form of the first random checkpoint in which a tensor shows the fault.
Checkpoint shrunk_for(const Fault& fault) {
  const auto fails = [&](const Checkpoint& checkpoint) {
    return std::ranges::any_of(list_tensors(checkpoint.graph, checkpoint.root),
                               [&](const FoundTensor& found) { return fault(*found.dense); });
  };
  for (uint64_t index = 40; index < 5'000; ++index) {
    Checkpoint checkpoint = random::random_checkpoint(1, index, random::explorable_features());
    if (fails(checkpoint))
      return shrink(std::move(checkpoint), random::explorable_features(), fails);
  }
  throw std::runtime_error("no random checkpoint shows the fault");
}

TEST(Shrink, LeavesOneTensorWithTheLeastThatFails) {
  const Checkpoint shrunk =
      shrunk_for([](const Tensor& t) { return t.size.size() >= 3 && t.offset >= 5; });
  const auto& tensor = shrunk.graph.get<Tensor>(shrunk.root);
  EXPECT_THAT(tensor.size, ElementsAre(1, 1, 1));
  EXPECT_EQ(tensor.offset, 5);
  EXPECT_EQ(shrunk.profile, Profile{});
  EXPECT_EQ(python_program(shrunk, "a.pt"), R"(import torch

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
  EXPECT_THAT(python_program(shrunk, "a.pt"),
              HasSubstr("(1, 5).to(torch.int16)\nvalue = v0.as_strided((2, 2), (1, 2), 0)"));
}

TEST(Shrink, StaysWithinTheAllowedFeatures) {
  const Checkpoint shrunk = shrink(random::random_checkpoint(3, 50, kBarest), kBarest,
                                   [](const Checkpoint&) { return true; });
  EXPECT_EQ(random::features_of(shrunk), kBarest);
  EXPECT_EQ(random::census(shrunk.graph, shrunk.root).values.size(), 2);  // A dict and its tensor.
}

TEST(Shrink, StopsAfterTheGivenNumberOfTries) {
  int tries = 0;
  const auto counts = [&](const Checkpoint&) { return ++tries < 0; };
  shrink(random::random_checkpoint(3, 50, random::explorable_features()),
         random::explorable_features(), counts, 3);
  EXPECT_EQ(tries, 3);
}

TEST(ToPython, KeepsAFileNameInsideItsLiteral) {
  Checkpoint checkpoint;
  checkpoint.root = make_tensor(checkpoint.graph, DType::UInt8, {1}, "\x09");
  EXPECT_THAT(python_program(checkpoint, "a\"\n\xff.pt"), HasSubstr(R"("a\"\x0a\udcff.pt")"));
}

}  // namespace
}  // namespace ptspec::shrink
