// Streams that Python 3 reads but does not write. What it writes is read back in pickler_test.cpp.
#include <gmock/gmock.h>

#include "reference/object/walk.h"
#include "reference/pickle/testing.h"
#include "reference/pickle/unpickle.h"
#include "reference/support/testing.h"

namespace ptspec::pickle {
namespace {

using pickle_testing::assemble;

class Unpickling : public testing::Test {
 protected:
  Ref loads(const std::string& listing) {
    return unpickle(graph, *memory_blob(assemble(listing + " STOP"))).root;
  }

  Graph graph;
};

TEST_F(Unpickling, ReadsOldAndUnusualOpcodes) {
  const std::pair<const char*, const char*> cases[] = {
      {"INT '-12", "-12"},
      {"INT '00", "False"},
      {"LONG '18446744073709551616L", "18446744073709551616"},
      {"FLOAT '+2.5", "2.5"},
      {"FLOAT '-inf", "-inf"},
      {"FLOAT '5e-324", "5e-324"},
      {"FLOAT '1e-999", "0.0"},
      {R"(STRING ''a\x41\101\t\q\\')", R"('aAA\t\\q\\')"},
      {R"(STRING '"\xff")", "bytes of 1"},
      {"SHORT_BINSTRING 'é", "'é'"},
      {"BINSTRING 'ab", "'ab'"},
      {"UNICODE '\xe9\\u0100\\U0001f600\\\\u", R"('éĀ😀\\\\u')"},
      {"BINUNICODE8 'ab", "'ab'"},
      {"BINBYTES8 'abc", "bytes of 3"},
      {"BYTEARRAY8 'abc READONLY_BUFFER READONLY_BUFFER", "bytes of 3"},
      {"MARK NONE DUP LIST", "list of 2"},
      {"MARK NONE NONE DICT", "dict of 1"},
      {"NEWTRUE MARK POP", "True"},
      {"NEWTRUE PUT '7 POP NONE GET '7", "True"},
      {"NEWTRUE LONG_BINPUT 4294967295 NONE LONG_BINGET 4294967295", "True"},
      {"NONE BINPUT 1 NEWTRUE BINPUT 0 BINPUT 1 BINPUT 0 NONE BINGET 1", "True"},
      {"NONE BINPUT 9 NEWTRUE MEMOIZE NONE BINGET 1", "True"},
      {"MARK NONE INST 'm 'C", "m.C object"},
      {"MARK GLOBAL 'm 'C OBJ NONE APPEND", "m.C of 1"},
      {"EXT4 70000", "extension 70000"},
  };
  for (const auto& [listing, value] : cases)
    EXPECT_EQ(summary(graph, loads(listing)), value) << listing;
}

TEST_F(Unpickling, EachFaultHasItsRule) {
  const std::pair<const char*, const char*> cases[] = {
      {"PROTO 6", "pickle.protocol"},
      {"FRAME 99", "pickle.frame"},
      {"NEXT_BUFFER", "pickle.opcode"},
      {"", "pickle.stack"},
      {"NONE MARK TUPLE1", "pickle.stack"},
      {"MARK OBJ", "pickle.stack"},
      {"NONE TUPLE", "pickle.mark"},
      {"BINGET 0", "pickle.memo"},
      {"NONE PUT '-1", "pickle.memo"},
      {"INT '1.5", "pickle.int"},
      {"INT '010", "pickle.int"},
      {"INT '+1", "pickle.int"},
      {"INT '-0", "pickle.int"},
      {"LONG '010L", "pickle.int"},
      {"GLOBAL 'm 'C EMPTY_TUPLE NEWOBJ BININT1 1 BUILD BININT1 2 BUILD", "pickle.build"},
      {"GLOBAL 'm 'f EMPTY_LIST BINPUT 0 TUPLE1 TUPLE1 REDUCE BINGET 0 NONE APPEND TUPLE2",
       "pickle.call-order"},
      {"FLOAT '1x", "pickle.float"},
      {"FLOAT '0x1", "pickle.float"},
      {"FLOAT '+-1", "pickle.float"},
      {"FLOAT '1e999", "pickle.float"},
      {"BINUNICODE '\xc0\x80", "pickle.str"},
      {"UNICODE '\\u12", "pickle.str"},
      {"STRING 'bare", "pickle.python2"},
      {R"(STRING '"\x4")", "pickle.python2"},
      {"NONE READONLY_BUFFER", "pickle.bytes"},
      {"EMPTY_TUPLE NONE APPEND", "pickle.stack"},
      {"EMPTY_DICT MARK NONE SETITEMS", "pickle.mark"},
      {"EMPTY_DICT EMPTY_LIST NONE SETITEM", "pickle.containers"},
      {"EMPTY_DICT EMPTY_LIST TUPLE1 TUPLE1 NONE SETITEM", "pickle.containers"},
      {"MARK EMPTY_DICT FROZENSET", "pickle.containers"},
      {"GLOBAL '__builtin__ 'set MARK EMPTY_LIST LIST TUPLE1 REDUCE", "pickle.containers"},
      {"EMPTY_LIST MARK ADDITEMS", "pickle.stack"},
      {"GLOBAL ' 'name", "pickle.global"},
      {"NONE NONE STACK_GLOBAL", "pickle.global"},
      {"EXT1 0", "pickle.global"},
      {"NONE EMPTY_TUPLE REDUCE", "pickle.reduce"},
      {"GLOBAL 'm 'f EMPTY_LIST REDUCE", "pickle.reduce"},
      {"GLOBAL 'm 'C EMPTY_TUPLE NONE NEWOBJ_EX", "pickle.reduce"},
      {"EMPTY_LIST EMPTY_DICT BUILD", "pickle.build"},
      {"PERSID '0", "storage.persistent-id"},
  };
  for (const auto& fault : cases) {
    EXPECT_THAT(message_of([&] { loads(fault.first); }),
                testing::EndsWith("[" + std::string(fault.second) + "]"))
        << fault.first;
  }
}

TEST_F(Unpickling, ACutAnywhereIsReportedAtItsOpcode) {
  const std::string whole =
      assemble("GLOBAL 'm '" + std::string(200, 'C') + " BINUNICODE 'ab STOP");
  for (size_t length = 0; length < whole.size(); ++length) {
    const char* offset = length < 204 ? "offset 0:" : length < 211 ? "offset 204:" : "offset 211:";
    EXPECT_THAT(message_of([&] { unpickle(graph, *memory_blob(whole.substr(0, length))); }),
                testing::AllOf(testing::StartsWith(offset), testing::EndsWith("[pickle.stop]")));
  }
}

TEST_F(Unpickling, ASecondBuildAddsToTheFirst) {
  const Ref object = loads(
      "GLOBAL 'm 'C EMPTY_TUPLE NEWOBJ EMPTY_DICT NONE NONE SETITEM BUILD "
      "EMPTY_DICT NEWTRUE NONE SETITEM BUILD NONE BUILD");
  EXPECT_EQ(summary(graph, graph.get<Object>(object).state), "dict of 2");
}

TEST_F(Unpickling, ACallWhoseArgumentIsUsedAgainStaysACall) {
  const std::string set = "GLOBAL '__builtin__ 'set EMPTY_LIST BINPUT 0 TUPLE1 REDUCE";
  EXPECT_EQ(graph.kind(loads(set)), Kind::Set);
  EXPECT_EQ(graph.kind(loads(set + " BINGET 0 POP")), Kind::Object);
}

}  // namespace
}  // namespace ptspec::pickle
