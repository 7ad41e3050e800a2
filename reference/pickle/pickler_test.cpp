// The streams that SPEC.md asks for. That CPython writes the same is the oracle's to show.
#include "reference/pickle/pickler.h"

#include <gmock/gmock.h>

#include "reference/object/integer.h"
#include "reference/pickle/testing.h"
#include "reference/pickle/unpickle.h"
#include "reference/support/testing.h"

namespace ptspec::pickle {
namespace {

using pickle_testing::disassemble;
using testing::EndsWith;
using testing::HasSubstr;

std::string dumps(const Graph& graph, Ref obj, const Dialect& dialect) {
  StringSink sink;
  Pickler(graph, sink, dialect).dump(obj);
  return sink.bytes;
}

class Pickling : public testing::Test {
 protected:
  // Also holds that the stream loads, gives away its dialect, and saves to the same bytes.
  std::string listing(Ref obj, const Dialect& dialect = {}) const {
    const std::string bytes = dumps(graph, obj, dialect);
    Graph loaded;
    const Unpickled unpickled = unpickle(loaded, *memory_blob(bytes));
    Dialect detected{.protocol = unpickled.dialect.protocol, .python = {3, 11}};
    adjust(detected, unpickled.dialect);
    EXPECT_TRUE(dumps(loaded, unpickled.root, detected) == bytes)
        << disassemble(bytes).substr(0, 400);
    return disassemble(bytes);
  }

  std::string refusal(Ref obj, const Dialect& dialect = {}) const {
    return message_of([&] { dumps(graph, obj, dialect); });
  }

  std::vector<Ref> count_to(int64_t n) {
    std::vector<Ref> items;
    while (std::ssize(items) < n) items.push_back(graph.integer(std::ssize(items)));
    return items;
  }

  std::vector<Entry> keys_to(int64_t n) {
    std::vector<Entry> entries;
    for (const Ref key : count_to(n)) entries.push_back({key, Graph::none()});
    return entries;
  }

  static constexpr Dialect kPython{.flavour = Flavour::Python};
  Graph graph;
};

TEST_F(Pickling, AnIntTakesItsShortestForm) {
  const Ref ints =
      graph.tuple({graph.integer(255), graph.integer(256), graph.integer(65536), graph.integer(-1),
                   graph.integer(0x4142434445), Graph::boolean(true)});
  const std::string common = "MARK BININT1 255 BININT2 256 BININT 65536 BININT -1 ";
  EXPECT_EQ(listing(ints), "PROTO 2 " + common + "LONG1 'EDCBA NEWTRUE TUPLE BINPUT 0 STOP");
  EXPECT_EQ(listing(ints, {1}), common + "LONG '280284578885L INT '01 TUPLE BINPUT 0 STOP");
  EXPECT_THAT(listing(decode_long(graph, std::string(255, 'a'))), HasSubstr("LONG1"));
  EXPECT_THAT(listing(decode_long(graph, std::string(256, 'a'))), HasSubstr("LONG4"));
}

TEST_F(Pickling, TheMemoGoesByIdentity) {
  const Ref once = graph.str("ab");
  EXPECT_EQ(
      listing(graph.tuple({once, graph.str("ab"), once})),
      "PROTO 2 BINUNICODE 'ab BINPUT 0 BINUNICODE 'ab BINPUT 1 BINGET 0 TUPLE3 BINPUT 2 STOP");
  std::vector<Ref> lists(256);
  for (Ref& list : lists) list = graph.list({});
  lists.push_back(lists.back());
  EXPECT_THAT(listing(graph.list(lists)),
              EndsWith("BINPUT 255 EMPTY_LIST LONG_BINPUT 256 LONG_BINGET 256 APPENDS STOP"));
}

TEST_F(Pickling, TheTwoFlavoursDifferAtBatchEdges) {
  const Ref list = graph.list(count_to(1001));
  EXPECT_THAT(listing(list), EndsWith("APPENDS MARK BININT2 1000 APPENDS STOP"));
  EXPECT_THAT(listing(list, kPython), EndsWith("APPENDS BININT2 1000 APPEND STOP"));
  const Ref full = graph.dict(keys_to(1000));
  EXPECT_THAT(listing(full), EndsWith("NONE SETITEMS MARK SETITEMS STOP"));
  EXPECT_THAT(listing(full, kPython), EndsWith("NONE SETITEMS STOP"));
  const Ref over = graph.dict(keys_to(1001));
  EXPECT_THAT(listing(over), EndsWith("MARK BININT2 1000 NONE SETITEMS STOP"));
  EXPECT_THAT(listing(over, kPython), EndsWith("SETITEMS BININT2 1000 NONE SETITEM STOP"));
  const Ref set = graph.add(Set{count_to(1000)});
  EXPECT_THAT(listing(set, {4}), EndsWith("ADDITEMS MARK ADDITEMS STOP"));
  EXPECT_THAT(listing(set, {4, Flavour::Python}), EndsWith("BININT2 999 ADDITEMS STOP"));
  const Ref ordered = graph.ordered_dict(keys_to(1001));
  EXPECT_EQ(listing(ordered), listing(ordered, kPython));
}

TEST_F(Pickling, EarlyProtocolsWriteCallsForBytesAndSets) {
  EXPECT_EQ(listing(graph.tuple({graph.add(Bytes{"a"}), graph.str("a"), graph.add(Bytes{})})),
            "PROTO 2 GLOBAL '_codecs 'encode BINPUT 0 BINUNICODE 'a BINPUT 1 BINUNICODE 'latin1 "
            "BINPUT 2 TUPLE2 BINPUT 3 REDUCE BINPUT 4 BINGET 1 GLOBAL '__builtin__ 'bytes BINPUT 5 "
            "EMPTY_TUPLE REDUCE BINPUT 6 TUPLE3 BINPUT 7 STOP");
  EXPECT_EQ(listing(graph.add(FrozenSet{count_to(1)}), {3}),
            "PROTO 3 GLOBAL 'builtins 'frozenset BINPUT 0 EMPTY_LIST BINPUT 1 BININT1 0 APPEND "
            "TUPLE1 BINPUT 2 REDUCE BINPUT 3 STOP");
  const Ref array = graph.add(ByteArray{"xy"});
  EXPECT_THAT(listing(array, {3}), HasSubstr("'bytearray BINPUT 0 SHORT_BINBYTES 'xy"));
  EXPECT_THAT(listing(graph.add(ByteArray{})), HasSubstr("'bytearray BINPUT 0 EMPTY_TUPLE"));
  EXPECT_THAT(listing(array, {5}), EndsWith("BYTEARRAY8 'xy MEMOIZE STOP"));
  EXPECT_THAT(listing(array, {5, Flavour::Python, {3, 9}}), EndsWith("BYTEARRAY8 'xy STOP"));
}

TEST_F(Pickling, AnImmutableInACycleIsMadeInsideItself) {
  const Ref list = graph.list({});
  const Ref tuple = graph.tuple({list});
  graph.edit<List>(list).items = {tuple};
  EXPECT_EQ(listing(tuple),
            "PROTO 2 EMPTY_LIST BINPUT 0 BINGET 0 TUPLE1 BINPUT 1 APPEND POP BINGET 1 STOP");
  EXPECT_THAT(listing(tuple, {1}), EndsWith("APPEND POP_MARK BINGET 1 STOP"));

  const Ref member = graph.call(graph.global("m", "C"), {});
  const Ref frozen = graph.add(FrozenSet{{member}});
  graph.edit<Object>(member).state = frozen;
  EXPECT_THAT(listing(frozen, {4}), EndsWith("FROZENSET MEMOIZE BUILD POP_MARK BINGET 4 STOP"));
  EXPECT_THAT(listing(frozen), HasSubstr("REDUCE POP BINGET"));
}

TEST_F(Pickling, FramesCloseAt64KiBAndLeaveLargePayloadsOutside) {
  EXPECT_EQ(listing(Graph::none(), {4}), "PROTO 4 NONE STOP");
  const Ref large = graph.add(Bytes{std::string(65536, 'b')});
  const std::string shown = "BINBYTES '" + std::string(40, 'b');
  EXPECT_EQ(listing(graph.tuple({graph.str("abc"), large}), {4}),
            "PROTO 4 FRAME 6 SHORT_BINUNICODE 'abc MEMOIZE " + shown +
                " FRAME 4 MEMOIZE TUPLE2 MEMOIZE STOP");
  EXPECT_THAT(listing(graph.list(count_to(30000)), {4}),
              testing::StartsWith("PROTO 4 FRAME 65537"));
}

TEST_F(Pickling, ANestedClassDependsOnThePythonAndTheProtocol) {
  const Ref inner = graph.global("m", "Outer.Inner");
  const std::string start = "PROTO 2 GLOBAL '__builtin__ 'getattr BINPUT 0 GLOBAL 'm 'Outer ";
  EXPECT_EQ(listing(inner), start + "BINUNICODE 'Inner BINPUT 1 TUPLE2 REDUCE BINPUT 2 STOP");
  EXPECT_EQ(listing(inner, {.python = {3, 11}}),
            start + "BINPUT 1 BINUNICODE 'Inner BINPUT 2 TUPLE2 BINPUT 3 REDUCE BINPUT 4 STOP");
  EXPECT_THAT(listing(inner, {1}), HasSubstr("MARK GLOBAL 'm 'Outer"));
  EXPECT_THAT(listing(inner, {4}), HasSubstr("'Outer.Inner MEMOIZE STACK_GLOBAL"));
}

TEST_F(Pickling, GlobalsTakeTheirPython2NamesBelowProtocol3) {
  EXPECT_THAT(listing(graph.global("builtins", "range")), HasSubstr("'__builtin__ 'xrange"));
  EXPECT_THAT(listing(graph.global("builtins", "ValueError")),
              HasSubstr("'exceptions 'ValueError"));
  EXPECT_THAT(listing(graph.global("builtins", "range"), {3}), HasSubstr("'builtins 'range"));
  EXPECT_EQ(listing(graph.add(Global{.extension_code = 256})), "PROTO 2 EXT2 256 STOP");
}

TEST_F(Pickling, AnInstanceIsMadeByNew) {
  Object object{Object::How::New, graph.global("m", "C"), graph.tuple({})};
  EXPECT_EQ(listing(graph.add(object)),
            "PROTO 2 GLOBAL 'm 'C BINPUT 0 EMPTY_TUPLE NEWOBJ BINPUT 1 STOP");
  EXPECT_THAT(listing(graph.add(object), {1}), HasSubstr("'copy_reg '_reconstructor"));
  object.kwargs = graph.dict({{graph.str("key"), Graph::none()}});
  EXPECT_THAT(listing(graph.add(object), {4}), HasSubstr("SETITEM NEWOBJ_EX"));
  EXPECT_THAT(listing(graph.add(object)), HasSubstr("'functools 'partial"));
}

TEST_F(Pickling, KeptArgumentsAndAStateSetterComeBack) {
  const Object object{.callable = graph.global("m", "f"),
                      .args = graph.tuple(count_to(1)),
                      .keeps_args = true,
                      .state = graph.integer(7),
                      .state_setter = graph.global("m", "set")};
  EXPECT_THAT(listing(graph.tuple({graph.add(object), object.args})),
              EndsWith("BINGET 2 BININT1 7 TUPLE2 REDUCE POP BINGET 1 TUPLE2 BINPUT 4 STOP"));
}

TEST_F(Pickling, WhatPythonRefusesIsRefused) {
  EXPECT_THAT(refusal(Graph::none(), {6}), HasSubstr("protocol 6"));
  EXPECT_THAT(refusal(Graph::none(), {0}), HasSubstr("torch cannot load"));
  EXPECT_THAT(refusal(graph.str("\xff")), HasSubstr("not UTF-8"));
  EXPECT_THAT(refusal(graph.global("m", "é")), HasSubstr("cannot spell"));
  EXPECT_THAT(refusal(graph.global("m", "a\nb"), {3}), HasSubstr("cannot spell"));
  EXPECT_THAT(refusal(graph.add(Global{.extension_code = 1}), {1}), HasSubstr("needs protocol 2"));
  EXPECT_THAT(refusal(graph.add(Size{})), HasSubstr("pickle alone"));
  EXPECT_THAT(refusal(graph.call(graph.global("copyreg", "__newobj__"), {})),
              HasSubstr("takes a class"));
  EXPECT_THAT(refusal(graph.call(graph.global("copyreg", "__newobj_ex__"), {})),
              HasSubstr("takes a class"));
  const Ref endless = graph.tuple({});
  graph.edit<Tuple>(endless).items = {endless};
  EXPECT_THAT(refusal(endless), HasSubstr("nested"));
}

}  // namespace
}  // namespace ptspec::pickle
