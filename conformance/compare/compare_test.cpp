#include "conformance/compare/compare.h"

#include <gmock/gmock.h>

#include <bit>

#include "reference/support/error.h"
#include "reference/torch/values.h"

namespace ptspec {
namespace {

template <class Make>
Checkpoint made_by(Make make) {
  Checkpoint checkpoint;
  checkpoint.root = make(checkpoint.graph);
  return checkpoint;
}

std::string said_of(const Checkpoint& a, const Checkpoint& b,
                    Sameness sameness = Sameness::Values) {
  const auto difference = compare(a, b, sameness);
  EXPECT_EQ(difference.has_value(), compare(b, a, sameness).has_value());
  return difference ? to_string(*difference) : "same";
}

Checkpoint weights(std::string bytes, Dims size, const Dims& stride = {}) {
  return made_by([&](Graph& graph) {
    const Ref tensor = make_tensor(graph, DType::UInt8, std::move(size), std::move(bytes));
    if (!stride.empty()) graph.edit<Tensor>(tensor).stride = stride;
    return graph.dict({{graph.str("w"), graph.list({tensor})}});
  });
}

TEST(Compare, NamesTheFirstDifferingElement) {
  EXPECT_EQ(said_of(weights("\1\2\3\4", {2, 2}), weights("\1\2\7\5", {2, 2})),
            "['w'][0]: element [1, 0]: 3 against 7");
  EXPECT_EQ(said_of(weights("\1\2\3\4", {2, 2}), weights("\1\2\3\4", {4})),
            "['w'][0]: shape [2, 2] against [4]");
}

TEST(Compare, FindsAnElementPastTheFirstBlock) {
  constexpr int64_t kCount = 9'000'000;
  std::string bytes(kCount, '\1');
  const Checkpoint ones = weights(bytes, {kCount});
  EXPECT_EQ(said_of(ones, ones), "same");
  bytes[8'500'000] = '\2';
  EXPECT_EQ(said_of(ones, weights(bytes, {kCount})), "['w'][0]: element [8500000]: 1 against 2");
}

TEST(Compare, StridesCountOnlyForLayout) {
  const Checkpoint rows = weights("\1\2\3\4", {2, 2});
  const Checkpoint columns = weights("\1\3\2\4", {2, 2}, {1, 2});
  EXPECT_EQ(said_of(rows, columns, Sameness::Sharing), "same");
  EXPECT_EQ(said_of(rows, columns, Sameness::Layout), "['w'][0]: strides [2, 1] against [1, 2]");
}

TEST(Compare, TiedWeightsCountForSharing) {
  const auto pair = [](bool tied) {
    return made_by([&](Graph& graph) {
      const Ref first = make_tensor(graph, DType::UInt8, {1}, "x");
      return graph.list({first, tied ? graph.add(graph.get<Tensor>(first))
                                     : make_tensor(graph, DType::UInt8, {1}, "x")});
    });
  };
  EXPECT_EQ(said_of(pair(true), pair(false)), "same");
  EXPECT_EQ(said_of(pair(true), pair(false), Sameness::Sharing),
            "[1]: the storage is shared with an earlier one in the first, and not in the second");
}

TEST(Compare, FloatsGoByTheirBits) {
  const auto real = [](uint64_t bits) {
    return made_by([&](Graph& graph) { return graph.floating(std::bit_cast<double>(bits)); });
  };
  constexpr uint64_t kNan = 0x7FF8'0000'0000'0000;
  EXPECT_EQ(said_of(real(kNan), real(kNan)), "same");
  EXPECT_NE(said_of(real(kNan), real(kNan + 1)), "same");
  EXPECT_NE(said_of(real(0), real(uint64_t{1} << 63U)), "same");
}

TEST(Compare, SetsHaveNoOrderAndMappingsHave) {
  const auto of = [](bool set, const std::vector<std::string>& words) {
    return made_by([&](Graph& graph) {
      std::vector<Ref> items;
      std::vector<Entry> entries;
      for (const std::string& word : words) {
        items.push_back(graph.tuple({graph.str(word)}));
        entries.push_back({graph.str(word), Graph::none()});
      }
      return set ? graph.add(Set{items}) : graph.dict(entries);
    });
  };
  EXPECT_EQ(said_of(of(true, {"a", "b", "c"}), of(true, {"c", "a", "b"})), "same");
  EXPECT_EQ(said_of(of(true, {"a", "b"}), of(true, {"a", "c"})), "the sets have different items");
  EXPECT_EQ(said_of(of(false, {"a", "b"}), of(false, {"b", "a"})), ".keys()[0]: 'a' against 'b'");
  EXPECT_EQ(said_of(of(false, {"a"}), of(false, {"a", "b"})), "only the second has the key 'b'");
}

TEST(Compare, EndsOnCyclesAndOnManyPaths) {
  const auto tower = [](int64_t leaf) {
    return made_by([&](Graph& graph) {
      const Ref loop = graph.list({});
      Ref top = loop;
      for (int level = 0; level < 60; ++level) top = graph.list({top, top});
      graph.edit<List>(loop).items = {top};
      return graph.list({top, graph.integer(leaf)});
    });
  };
  EXPECT_EQ(said_of(tower(1), tower(1), Sameness::Layout), "same");
  EXPECT_EQ(said_of(tower(1), tower(2)), "[1]: 1 against 2");
}

TEST(Compare, ExpandsOnlyWhereTheStoragesDifferAndNotPastTheLimit) {
  const auto huge = [](const char* bytes) {
    Checkpoint checkpoint =
        made_by([&](Graph& graph) { return make_tensor(graph, DType::UInt8, {2}, bytes); });
    checkpoint.graph.edit<Tensor>(checkpoint.root).size = {int64_t{1} << 40U};
    checkpoint.graph.edit<Tensor>(checkpoint.root).stride = {0};
    return checkpoint;
  };
  EXPECT_FALSE(compare(huge("xy"), huge("xy")));
  EXPECT_THROW(compare(huge("xy"), huge("xz")), Error);
}

}  // namespace
}  // namespace ptspec
