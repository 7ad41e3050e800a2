#include "reference/object/graph.h"

#include <gmock/gmock.h>

#include "reference/object/integer.h"
#include "reference/object/walk.h"
#include "reference/support/limits.h"
#include "reference/support/testing.h"
#include "reference/support/text.h"

namespace ptspec {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Graph, EqualStringsAreOneObjectOnlyWhereCPythonMakesThemSo) {
  Graph graph;
  EXPECT_NE(graph.str("ab"), graph.str("ab"));
  EXPECT_NE(graph.str("Ā"), graph.str("Ā"));
  for (const char* text : {"", "a", "ÿ"}) EXPECT_EQ(graph.str(text), graph.intern(text));
  EXPECT_EQ(graph.own_str("torch"), graph.own_str("torch"));
  EXPECT_NE(graph.own_str("torch"), graph.intern("torch"));
}

TEST(Graph, OnlyOneStringOfATextCanBeAdopted) {
  Graph graph;
  const Ref first = graph.str("cpu");
  EXPECT_TRUE(graph.adopt_as_interned(first));
  EXPECT_TRUE(graph.adopt_as_interned(first));
  EXPECT_FALSE(graph.adopt_as_interned(graph.str("cpu")));
  EXPECT_FALSE(graph.adopt_as_interned(graph.own_str("torch")));
  EXPECT_EQ(graph.intern("cpu"), first);
}

TEST(Graph, AnOverlaySeesItsBaseAndCannotChangeIt) {
  Graph base;
  const Ref size = base.global("torch", "Size");
  const Ref list = base.list({});
  Graph top = Graph::on_top_of(base);
  EXPECT_EQ(top.global("torch", "Size"), size);
  EXPECT_EQ(top.get<Int>(top.integer(7)).value, 7);
  EXPECT_EQ(top.size(), base.size() + 1);
  EXPECT_THAT(message_of([&] { top.edit<List>(list); }), HasSubstr("not this graph's to change"));
}

TEST(Graph, AnOverlayForgetsOnlyWhatNoNameLeadsTo) {
  const Graph base;
  Graph top = Graph::on_top_of(base);
  top.integer(1);
  const Ref named = top.intern("name");
  top.tuple({top.integer(2)});
  top.forget_down_to(0);
  EXPECT_EQ(top.size(), named.id + 1);
  EXPECT_EQ(top.get<Int>(top.integer(3)).value, 3);
}

TEST(Graph, ACopyIsIndependent) {
  Graph graph;
  const Ref list = graph.list({});
  Graph copy;
  copy = graph;
  copy.edit<List>(list).items.push_back(list);
  EXPECT_TRUE(graph.get<List>(list).items.empty());
}

TEST(Graph, MisuseIsAnError) {
  const Graph graph;
  EXPECT_THAT(message_of([&] { graph.get<Str>(Graph::none()); }), HasSubstr("kind Str, not None"));
  EXPECT_THAT(message_of([&] { graph.kind({}); }), HasSubstr("absent"));
}

TEST(Integer, DecimalAndTwosComplementAgreeWithPython) {
  const std::pair<const char*, const char*> numbers[] = {
      {"0", ""},
      {"127", "7f"},
      {"128", "8000"},
      {"-1", "ff"},
      {"-128", "80"},
      {"-129", "7fff"},
      {"9223372036854775807", "ffffffffffffff7f"},
      {"9223372036854775808", "000000000000008000"},
      {"-9223372036854775808", "0000000000000080"},
      {"-9223372036854775809", "ffffffffffffff7fff"},
      {"-2361183241434822606848", "000000000000000080"},
      {"119547037146038801333356", "6cfc9c46f9206aa85019"}};
  Graph graph;
  for (const auto& [decimal, hex] : numbers) {
    EXPECT_EQ(to_hex(encode_long(graph, *from_decimal(graph, decimal))), hex);
    EXPECT_EQ(to_decimal(graph, decode_long(graph, *from_hex(hex))), decimal);
  }
  EXPECT_EQ(graph.kind(decode_long(graph, *from_hex("05000000000000000000"))), Kind::Int);
  for (const char* bad : {"", "-", "1.0", "0x1"}) EXPECT_FALSE(from_decimal(graph, bad));
}

TEST(Integer, VeryLongDecimalsAreRefused) {
  Graph graph;
  const std::string longest(limits::kDecimalDigits, '9');
  EXPECT_EQ(to_decimal(graph, *from_decimal(graph, longest)), longest);
  EXPECT_THAT(message_of([&] { from_decimal(graph, longest + "9"); }), HasSubstr("limit"));
  for (const size_t bytes : {1'800, 100'000}) {
    const Ref huge = decode_long(graph, std::string(bytes, '\x01'));
    EXPECT_THAT(message_of([&] { to_decimal(graph, huge); }), HasSubstr("limit"));
  }
}

TEST(Walk, VisitsEachObjectOnceAndNamesTheWayToIt) {
  Graph graph;
  const Ref leaf = graph.floating(0.5);
  const Ref list = graph.list({leaf});
  const Ref key = graph.str("it's");
  const Ref root = graph.dict({{key, list}});
  graph.edit<List>(list).items.push_back(root);
  EXPECT_THAT(reachable(graph, root), ElementsAre(root, key, list, leaf));
  EXPECT_EQ(path_to(graph, root, leaf), R"(['it\'s'][0])");
  EXPECT_EQ(path_to(graph, root, key), ".keys()[0]");
  EXPECT_EQ(path_to(graph, root, graph.integer(1)), "");
}

TEST(Walk, RefusesNestingPastTheLimit) {
  Graph graph;
  Ref root = Graph::none();
  const LimitScope scope({.nesting = 1000});
  for (size_t i = 1; i < 1000; ++i) root = graph.list({root});
  EXPECT_EQ(reachable(graph, root).size(), 1000U);
  EXPECT_THAT(path_to(graph, root, Graph::none()), testing::EndsWith("[0]..."));
  EXPECT_THAT(message_of([&] { reachable(graph, graph.list({root})); }), HasSubstr("nested"));
}

TEST(Summary, StaysShortAndOnOneLine) {
  Graph graph;
  EXPECT_EQ(summary(graph, graph.add(Tensor{.size = {3}})), "float32 tensor (3,)");
  EXPECT_EQ(summary(graph, graph.add(Size{Dims(20, 1)})), "torch.Size of rank 20");
  EXPECT_EQ(summary(graph, graph.global("a\n", "b")), "a\\n.b");
  EXPECT_EQ(summary(graph, graph.ordered_dict({})), "collections.OrderedDict object");
  EXPECT_EQ(summary(graph, decode_long(graph, std::string(99, '\x01'))), "int of 99 bytes");
}

}  // namespace
}  // namespace ptspec
