// Calls whose result is popped. What dill writes is the oracle's to show.
#include "reference/pickle/effects.h"

#include <gmock/gmock.h>

#include "reference/pickle/pickler.h"
#include "reference/pickle/testing.h"
#include "reference/pickle/unpickle.h"
#include "reference/support/testing.h"

namespace ptspec::pickle {
namespace {

// The stream once more, less its puts; or the rule under which it cannot be written.
std::string saved_again(const std::string& listing) {
  Graph graph;
  const Unpickled loaded =
      unpickle(graph, *memory_blob(pickle_testing::assemble(listing + " STOP")));
  if (const auto omission =
          loaded.omission ? loaded.omission : stranded_effect(graph, loaded.root)) {
    return omission->rule;
  }
  StringSink sink;
  Pickler(graph, sink, {}).dump(loaded.root);
  std::istringstream words(pickle_testing::disassemble(sink.bytes));
  std::string again;
  for (std::string word; words >> word && word != "STOP";) {
    if (word == "PROTO" || word == "BINPUT") {
      words >> word;
    } else {
      again += (again.empty() ? "" : " ") + word;
    }
  }
  return again;
}

const std::string kPoppedCall = "GLOBAL 'm 'f EMPTY_TUPLE REDUCE POP";

TEST(Effects, KeepTheirPlace) {
  for (const std::string& listing : {
           kPoppedCall + " EMPTY_LIST",
           "EMPTY_LIST " + kPoppedCall,
           "EMPTY_LIST MARK BININT1 1 " + kPoppedCall + " BININT1 2 APPENDS",
           "EMPTY_LIST MARK " + kPoppedCall + " BININT1 1 BININT1 2 APPENDS",
           "EMPTY_DICT NONE " + kPoppedCall + " GLOBAL 'm 'g EMPTY_TUPLE REDUCE SETITEM",
           "EMPTY_LIST " + kPoppedCall + " GLOBAL 'm 'g EMPTY_TUPLE REDUCE POP",
           "EMPTY_LIST GLOBAL 'm 'g BININT1 1 " + kPoppedCall + " TUPLE1 REDUCE POP",
           std::string("EMPTY_LIST GLOBAL 'm 'f EMPTY_TUPLE REDUCE TUPLE1 POP"),
           std::string("EMPTY_LIST GLOBAL 'only 'imported POP"),
       }) {
    EXPECT_EQ(saved_again(listing), listing);
  }
}

TEST(Effects, IncludeCallsThatAreLeftOnTheStackOrPoppedToAMark) {
  EXPECT_EQ(saved_again("GLOBAL 'm 'f EMPTY_TUPLE REDUCE EMPTY_LIST"), kPoppedCall + " EMPTY_LIST");
  EXPECT_EQ(saved_again("EMPTY_LIST MARK NONE GLOBAL 'm 'f EMPTY_TUPLE REDUCE POP_MARK"),
            "EMPTY_LIST " + kPoppedCall);
}

TEST(Effects, DoNotIncludePlainData) {
  EXPECT_EQ(saved_again("EMPTY_LIST BININT1 1 TUPLE1 POP NONE POP"), "EMPTY_LIST");
}

TEST(Effects, IncludeASecondCallThatOnlyLooksLikeTheCopyInACycle) {
  EXPECT_EQ(saved_again("GLOBAL 'm 'f BINPUT 0 EMPTY_TUPLE REDUCE BINPUT 1 "
                        "BINGET 0 EMPTY_TUPLE REDUCE POP BINGET 1 TUPLE2"),
            "GLOBAL 'm 'f EMPTY_TUPLE REDUCE BINGET 0 EMPTY_TUPLE REDUCE POP BINGET 1 TUPLE2");
}

TEST(Effects, IncludeTheLateItemsOfADict) {
  EXPECT_EQ(saved_again("GLOBAL 'm 'f EMPTY_DICT BINPUT 1 NONE NONE SETITEM TUPLE1 REDUCE "
                        "BINGET 1 NEWTRUE NONE SETITEM POP"),
            "GLOBAL 'm 'f EMPTY_DICT NONE NONE SETITEM TUPLE1 REDUCE "
            "BINGET 1 NEWTRUE NONE SETITEM POP");
}

TEST(Effects, AreNeverLostInSilence) {
  EXPECT_EQ(saved_again("NONE " + kPoppedCall), "pickle.effects");
  EXPECT_EQ(saved_again("NONE " + kPoppedCall + " NONE TUPLE2"), "pickle.effects");
  EXPECT_EQ(saved_again("GLOBAL 'm 'g EMPTY_TUPLE " + kPoppedCall + " REDUCE"), "pickle.effects");
  EXPECT_EQ(saved_again("GLOBAL '__builtin__ 'set EMPTY_LIST " + kPoppedCall + " TUPLE1 REDUCE"),
            "pickle.effects");
}

}  // namespace
}  // namespace ptspec::pickle
