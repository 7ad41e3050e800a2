#include "conformance/shrink/shrink.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "conformance/features/features.h"
#include "conformance/random/generate.h"
#include "conformance/random/series.h"
#include "conformance/shrink/python.h"
#include "conformance/shrink/twin.h"
#include "reference/load.h"
#include "reference/save.h"
#include "reference/support/error.h"
#include "reference/torch/values.h"

namespace ptspec::shrink {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

using TensorFault = std::function<bool(const Tensor&)>;

Predicate any_tensor_with(const TensorFault& fault) {
  return [fault](const Sample& sample) {
    const bool fails =
        std::ranges::any_of(list_tensors(sample.checkpoint.graph, sample.checkpoint.root),
                            [&](const FoundTensor& found) { return fault(*found.dense); });
    return fails ? Trial::Fails : Trial::Passes;
  };
}

// The first random checkpoint that fails, shrunk.
Result shrunk_for(const Predicate& predicate) {
  for (uint64_t index = 40; index < 5'000; ++index) {
    Sample sample{random::random_checkpoint(1, index, random::explorable_features())};
    if (predicate(sample) == Trial::Fails) return shrink(std::move(sample), predicate);
  }
  throw std::runtime_error("no random checkpoint shows the fault");
}

std::string exactly(const Sample& sample) {
  return python_expression(sample.checkpoint, Detail::Exact);
}

Trial always(const Sample& /*sample*/) { return Trial::Fails; }

// Loaded files with every kind of value that the generator has.
std::vector<Sample> varied_samples(uint64_t count) {
  std::vector<Sample> samples;
  for (uint64_t seed = 0; samples.size() < count; ++seed) {
    random::Choices choices(seed);
    const random::Plan plan{.allowed = random::exact_features(), .large = false};
    const Checkpoint checkpoint = random::generate(choices, plan);
    try {
      samples.push_back(load_sample(memory_blob(save_to_string(checkpoint))));
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::Unsaveable) throw;
    }
  }
  return samples;
}

TEST(Shrink, LeavesOneTensorWithTheLeastThatFails) {
  const Result result = shrunk_for(
      any_tensor_with([](const Tensor& t) { return t.size.size() >= 3 && t.offset >= 5; }));
  EXPECT_EQ(python_program(result.least, "a.pt"), R"(import torch

value = {'w': torch.arange(1., 14.)[5:].view(2, 2, 2)}
torch.save(value, 'a.pt')
)");
  EXPECT_TRUE(result.finished);
}

TEST(Shrink, TellsWhichStepsEndTheFailure) {
  const Result result = shrunk_for(any_tensor_with([](const Tensor& t) {
    return t.dtype == DType::Int16 && t.size.size() == 2 && t.size[0] > 1 && t.size[1] > 1 &&
           t.stride[0] == 1 && t.stride[1] >= t.size[0];
  }));
  EXPECT_EQ(exactly(result.least), "{'w': torch.arange(1, 5).to(torch.int16).view(2, 2).t()}");
  ASSERT_GE(result.cures.size(), 2);
  const auto brief = [](const Sample& s) { return python_expression(s.checkpoint, Detail::Brief); };
  EXPECT_EQ(result.cures[0].trait, Trait::Dtype);
  EXPECT_EQ(brief(result.cures[0].passing), "{'w': t.t()}");
  EXPECT_EQ(result.cures[1].trait, Trait::Strides);
  EXPECT_EQ(brief(result.cures[1].passing), "{'w': t.to(torch.int16)}");
}

TEST(Shrink, EndsInThePlainestFileWhenAnyTensorFails) {
  const Predicate fails = any_tensor_with([](const Tensor&) { return true; });
  for (const Sample& sample : varied_samples(60)) {
    if (fails(sample) == Trial::Passes) continue;
    const Result result = shrink(sample, fails);
    ASSERT_EQ(exactly(result.least), "{'w': torch.arange(1., 3.)}") << exactly(sample);
    ASSERT_EQ(save_options(result.least), "");
    ASSERT_LT(result.tries, 50);
  }
}

TEST(Shrink, KeepsEachFeatureThatFailsAndAsksOnlyAboutValidFiles) {
  tags::Features done;
  for (const Sample& sample : varied_samples(150)) {
    for (const std::string& feature : tags::of_checkpoint(sample.checkpoint)) {
      if (!done.insert(feature).second) continue;
      std::set<std::string> files;
      const Result result = shrink(sample, [&](const Sample& other) {
        const std::string bytes = sample_bytes(other);
        EXPECT_TRUE(files.insert(bytes).second) << feature << " " << exactly(other);
        const bool has = tags::of_checkpoint(load(memory_blob(bytes))).contains(feature);
        return has ? Trial::Fails : Trial::Passes;
      });
      EXPECT_LT(result.tries, 100) << feature;
      EXPECT_LT(sample_bytes(result.least).size(), 2'500) << feature;
      EXPECT_THAT(private_parts(result.least), IsEmpty()) << feature;
    }
  }
  EXPECT_GT(done.size(), 60);
}

TEST(Shrink, KeepsOnlyThePartOfANameThatFails) {
  Sample sample;
  Graph& graph = sample.checkpoint.graph;
  sample.checkpoint.root = graph.dict(
      {{graph.str("acme.encoder.running_mean.old"), make_tensor(graph, DType::UInt8, {3}, "abc")}});
  const Result result = shrink(sample, [](const Sample& other) {
    return sample_bytes(other).find("running_mean") != std::string::npos ? Trial::Fails
                                                                         : Trial::Passes;
  });
  EXPECT_THAT(private_parts(result.least), testing::ElementsAre("the text 'running_mean'"));
}

TEST(Shrink, NeverGrowsAStorageToFitAHugeStride) {
  Sample sample;
  Graph& graph = sample.checkpoint.graph;
  sample.checkpoint.root = make_tensor(graph, DType::UInt8, {1, 2}, "ab");
  graph.edit<Tensor>(sample.checkpoint.root).stride[0] = int64_t{1} << 40U;
  const Predicate has_the_stride =
      any_tensor_with([](const Tensor& t) { return t.stride[0] > 999; });
  shrink(sample,
         [&](const Sample& other) {
           const Tensor& tensor =
               *list_tensors(other.checkpoint.graph, other.checkpoint.root).at(0).dense;
           EXPECT_LT(other.checkpoint.graph.get<Storage>(tensor.storage).data->size(), 100);
           return has_the_stride(other);
         },
         {.admits = [](const Sample& s) {
           return !list_tensors(s.checkpoint.graph, s.checkpoint.root).empty();
         }});
}

TEST(Shrink, AsksOnlyAboutWhatIsAdmitted) {
  const random::Features barest = {"zip", "protocol-2", "int16"};
  const auto admits = [&](const Sample& s) { return random::is_within(s.checkpoint, barest); };
  const Result result =
      shrink({random::random_checkpoint(3, 50, barest)}, always, {.admits = admits});
  EXPECT_EQ(exactly(result.least), "{'w': torch.arange(1, 3).to(torch.int16)}");
}

TEST(Shrink, StopsAfterTheGivenNumberOfTries) {
  size_t tries = 0;
  const auto counts = [&](const Sample&) { return ++tries == 0 ? Trial::Fails : Trial::Passes; };
  const Result result = shrink(varied_samples(2).back(), counts, {.most_tries = 3});
  EXPECT_EQ(tries, 3);
  EXPECT_FALSE(result.finished);
}

// Each dict holds a number and the next dict. Only the one in the middle holds a tensor too.
Sample chain_of(size_t links) {
  Sample sample;
  Graph& graph = sample.checkpoint.graph;
  Ref next = Graph::none();
  for (size_t i = 0; i < links; ++i) {
    const Ref value =
        i == links / 2 ? make_tensor(graph, DType::UInt8, {1}, "a") : graph.integer(7);
    next = graph.dict({{graph.str("value"), value}, {graph.str("next"), next}});
  }
  sample.checkpoint.root = next;
  return sample;
}

TEST(Shrink, NeedsFewTriesForALongChain) {
  const Result result = shrink(chain_of(1'000), [](const Sample& other) {
    const auto rows = list_tensors(other.checkpoint.graph, other.checkpoint.root);
    return !rows.empty() && rows[0].path.size() >= 20 ? Trial::Fails : Trial::Passes;
  });
  const Checkpoint& least = result.least.checkpoint;
  EXPECT_EQ(list_tensors(least.graph, least.root).at(0).path.size(), 20);
  EXPECT_LT(result.tries, 100);
}

TEST(NeutralTwin, HasTheFeaturesAndNothingPrivate) {
  for (const Sample& sample : varied_samples(12)) {
    const Sample twin = neutral_twin(memory_blob(sample_bytes(sample))).sample;
    EXPECT_THAT(private_parts(twin), IsEmpty()) << exactly(sample);
    EXPECT_THAT(tags::of_checkpoint(twin.checkpoint),
                testing::IsSupersetOf(tags::of_checkpoint(sample.checkpoint)))
        << exactly(sample);
  }
}

TEST(Encoding, EachQuirkIsFoundAgainInTheFileThatItWrites) {
  Sample sample;
  Graph& graph = sample.checkpoint.graph;
  sample.checkpoint.root =
      graph.list({make_tensor(graph, DType::Int16, {2}, "abcd"),
                  make_tensor(graph, DType::Int16, {1}, "ef"), graph.integer(int64_t{1} << 40U)});
  for (int number = 0; number <= static_cast<int>(Quirk::Lengths8); ++number) {
    const auto quirk = static_cast<Quirk>(number);
    const bool has_length = quirk >= Quirk::LocalExtra && quirk <= Quirk::TrailingBytes;
    sample.encoding.quirks = {{quirk, has_length ? 12 : 1}};
    const Sample again = load_sample(memory_blob(sample_bytes(sample)));
    EXPECT_EQ(again.encoding.phrases(), sample.encoding.phrases());
    EXPECT_EQ(exactly(again), exactly(sample)) << quirk_info(quirk).text;
  }
}

TEST(PythonProgram, KeepsAFileNameInsideItsLiteral) {
  Sample sample;
  sample.checkpoint.root = make_tensor(sample.checkpoint.graph, DType::UInt8, {1}, "\x09");
  EXPECT_THAT(python_program(sample, "a'\n\xff.pt"), HasSubstr(R"('a\'\x0a\udcff.pt')"));
}

}  // namespace
}  // namespace ptspec::shrink
