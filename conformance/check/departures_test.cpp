#include "conformance/check/departures.h"

#include <gtest/gtest.h>

#include "reference/save.h"
#include "reference/torch/values.h"

namespace ptspec::rules {
namespace {

Checkpoint one_tensor(const char* profile) {
  Checkpoint checkpoint{.profile = parse_profile(profile)};
  Graph& graph = checkpoint.graph;
  checkpoint.root = graph.list({make_tensor(graph, DType::UInt8, {2}, "ab")});
  return checkpoint;
}

std::string rule_against_default(const Checkpoint& other) {
  const auto departure = first_departure(one_tensor("2.14"), memory_blob(save_to_string(other)));
  return departure ? departure->rule->name : "none";
}

TEST(FirstDeparture, NamesTheRuleOfTheFirstOtherByte) {
  EXPECT_EQ(rule_against_default(one_tensor("2.14")), "none");
  EXPECT_EQ(rule_against_default(one_tensor("2.14,legacy")), "file.kind");
  EXPECT_EQ(rule_against_default(one_tensor("2.14,protocol=3")), "pickle.protocol");
  EXPECT_EQ(rule_against_default(one_tensor("2.14,alignment=128")), "zip.alignment");
  EXPECT_EQ(rule_against_default(one_tensor("2.14,crc=off")), "zip.crc");
  EXPECT_EQ(rule_against_default(one_tensor("2.14,macos")), "record.serialization-id");
  EXPECT_EQ(rule_against_default(one_tensor("2.6")), "record.order");
  Checkpoint renamed = one_tensor("2.14");
  renamed.profile.prefix = "model";
  EXPECT_EQ(rule_against_default(renamed), "zip.prefix");
}

TEST(FirstDeparture, GivesTheClauseForCanonicalWriters) {
  std::string file = save_to_string(one_tensor("2.14"));
  file[4] = 20;  // The version that is needed to extract.
  const Departure departure = first_departure(one_tensor("2.14"), memory_blob(file)).value();
  EXPECT_EQ(departure.difference.offset, 4U);
  EXPECT_EQ(departure.rule->name, "zip.headers");
  EXPECT_EQ(departure.clause->subject, Subject::CanonicalWriter);
}

}  // namespace
}  // namespace ptspec::rules
