#include "conformance/features/features.h"

#include <gmock/gmock.h>

#include <functional>
#include <string>

#include "reference/load.h"
#include "reference/save.h"
#include "reference/torch/values.h"

namespace ptspec::tags {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Features beyond_the_plainest(Features found) {
  for (const char* name : {"zip", "protocol-2", "float32"}) found.erase(name);
  return found;
}

Ref floats(Graph& graph, int64_t count = 3) {
  return make_tensor(graph, DType::Float32, {count}, std::string(count * 4, '\1'));
}

// The tags that a value adds, as a member of a dict beside a plain tensor.
Features tags_for(const std::function<Ref(Graph&)>& make) {
  Checkpoint checkpoint;
  Graph& graph = checkpoint.graph;
  const Ref value = make(graph);
  checkpoint.root = graph.dict({{graph.str("w"), floats(graph)}, {graph.str("x"), value}});
  return beyond_the_plainest(of_checkpoint(checkpoint));
}

Features tags_for_view(int64_t stored, const Dims& size, const Dims& stride) {
  return tags_for([&](Graph& graph) {
    const Ref ref = floats(graph, stored);
    graph.edit<Tensor>(ref).size = size;
    graph.edit<Tensor>(ref).stride = stride;
    return ref;
  });
}

Features tags_of_file(const BlobPtr& file) {
  LoadReport report;
  const Checkpoint checkpoint = load(file, {.report = &report});
  return of_file(checkpoint, report, *file);
}

TEST(Features, SequencesAndIntegerKeysCountOnlyOnTheWayToATensor) {
  EXPECT_THAT(tags_for([](Graph& g) { return g.list({g.tuple({})}); }), IsEmpty());
  EXPECT_THAT(tags_for([](Graph& g) { return g.dict({{g.integer(0), g.list({})}}); }), IsEmpty());
  EXPECT_THAT(tags_for([](Graph& g) { return g.list({floats(g)}); }),
              ElementsAre("nested-containers", "sequences"));
  EXPECT_THAT(tags_for([](Graph& g) { return g.dict({{g.integer(0), floats(g)}}); }),
              ElementsAre("integer-keys", "nested-containers"));
}

TEST(Features, ViewsAreJudgedByTheElementsThatTheyShow) {
  EXPECT_THAT(tags_for_view(6, {3, 2}, {1, 3}), ElementsAre("strided"));
  EXPECT_THAT(tags_for_view(5, {3}, {2}), ElementsAre("offset", "strided"));
  EXPECT_THAT(tags_for_view(4, {3, 2}, {1, 1}), ElementsAre("overlapping", "strided"));
  EXPECT_THAT(tags_for_view(8, {3, 2}, {2, 3}), ElementsAre("offset", "strided"));
  EXPECT_THAT(tags_for_view(1, {1LL << 40}, {0}),
              ElementsAre("big-ints", "overlapping", "strided"));
}

TEST(Features, TheSpellingOfAnObjectIsNoValueOfItsOwn) {
  const auto call_of = [](const char* module) {
    return tags_for([&](Graph& g) { return g.call(g.global(module, "C"), {g.integer(1)}); });
  };
  EXPECT_THAT(call_of("fractions"), ElementsAre("objects"));
  EXPECT_THAT(call_of("torchvision.models"), ElementsAre("objects", "unknown-classes"));
}

TEST(Features, TensorsInsideObjectsCount) {
  const auto holder = [](Graph& g) {
    return g.call(g.global("argparse", "Namespace"), {make_tensor(g, DType::Int8, {}, "x")});
  };
  EXPECT_THAT(tags_for(holder), ElementsAre("int8", "objects", "rank-zero"));
}

TEST(Features, MorePathsThanCanBeListedAreSharing) {
  const auto doubling = [](Graph& g) {
    Ref ref = floats(g);
    for (int i = 0; i < 60; ++i) ref = g.dict({{g.str("a"), ref}, {g.str("b"), ref}});
    return ref;
  };
  EXPECT_THAT(tags_for(doubling), ElementsAre("nested-containers", "shared-objects"));
}

TEST(Features, AFileShowsItsContainerAndItsEncoding) {
  const std::pair<std::string, std::string> expected[] = {
      {"big-endian/deflated", "big-endian"}, {"big-endian/deflated", "deflate"},
      {"zip/zip64-offsets", "zip64"},        {"zip/zip64-end-only", "zip64"},
      {"storage/named-key", "rezipped"},     {"opcode/short-binstring", "python2"},
      {"opcode/no-proto", "unusual-pickle"}, {"protocol/0-without-tensors", "protocol-0"},
      {"tensor/hooks-none", "old-rebuild"},  {"legacy/storage-view", "storage-views"}};
  for (const auto& [name, feature] : expected) {
    const std::string path = PTSPEC_SOURCE_DIR "/corpus/valid/" + name + ".pt";
    EXPECT_THAT(tags_of_file(open_checkpoint_file(path)), testing::Contains(feature)) << name;
  }
}

class CountingBlob final : public Blob {
 public:
  explicit CountingBlob(std::string bytes) : inner_(memory_blob(std::move(bytes))) {}
  uint64_t size() const override { return inner_->size(); }
  void read(uint64_t offset, std::span<char> out) const override {
    bytes_read += out.size();
    inner_->read(offset, out);
  }
  mutable uint64_t bytes_read = 0;

 private:
  BlobPtr inner_;
};

TEST(Features, NoStorageIsRead) {
  Checkpoint checkpoint;
  checkpoint.root = floats(checkpoint.graph, 1 << 20);
  const auto file = std::make_shared<CountingBlob>(save_to_string(checkpoint));
  EXPECT_THAT(beyond_the_plainest(tags_of_file(file)), ElementsAre("bare-tensor"));
  EXPECT_LT(file->bytes_read, file->size() / 8);
}

TEST(Features, TheTierIsTheHighestOfAnyTag) {
  EXPECT_EQ(tier_of({}), Tier::Core);
  EXPECT_EQ(tier_of({"float32", "legacy", "zip"}), Tier::Extended);
  EXPECT_THROW(tier_of({"float33"}), Error);
}

}  // namespace
}  // namespace ptspec::tags
