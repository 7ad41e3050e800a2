#include "conformance/description/description.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <set>

#include "reference/load.h"
#include "reference/save.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"
#include "reference/torch/values.h"

namespace ptspec::description {
namespace {

using testing::HasSubstr;
using testing::Not;

Checkpoint with_value(const std::string& value, const std::string& profile = "2.14") {
  return parse(R"({"profile": ")" + profile + R"(", "value": )" + value + "}");
}

std::string refusal(const std::string& text) {
  try {
    parse(text);
  } catch (const Error& error) {
    EXPECT_NE(error.kind(), Error::Kind::Usage) << error.what();
    return error.what();
  }
  return "accepted";
}

std::string value_refusal(const std::string& value) {
  return refusal(R"({"value": )" + value + "}");
}

void expect_lossless(const Checkpoint& checkpoint) {
  const std::string text = dump(checkpoint);
  const Checkpoint again = parse(text);
  EXPECT_EQ(again.profile, checkpoint.profile) << text;
  EXPECT_TRUE(save_to_string(again) == save_to_string(checkpoint)) << text;
}

constexpr const char* kEveryForm = R"([
  null, true, 7, -9007199254740993, 123456789012345678901234567890, 0.1, {"float": -0.0},
  {"float": "-inf"}, {"float": "nan", "bits": "fff0000000000123"}, "é\u0000", {"str": "0"},
  {"str": {"hex": "eda0bdedb880"}}, {"interned_str": {"hex": "eda080"}}, {"own_str": "torch"},
  {"bytes": "61"}, {"bytes": "61"}, {"bytes": "61", "id": "a"}, {"ref": "a"}, {"bytes": ""},
  {"bytes": "00ff"}, {"bytearray": "01"}, {"set": [1]}, {"frozenset": [2]}, {"extension": 300},
  {"tuple": [{"list": [{"ref": "t"}]}], "id": "t"}, {"dict": [[1, 2], [{"tuple": []}, 3]]},
  {"ordered_dict": {"b": 1, "a": {"ref": "o"}}, "state": {"dict": {"x": 1}}, "id": "o"},
  {"global": ["pkg.mod", "Outer.Inner"]},
  {"object": {"global": "m.C"}, "new": true, "args": [1], "kwargs": {"dict": {"k": 2}},
   "listitems": [3], "dictitems": [[4, 5]], "state": 6, "state_setter": {"global": "m.set"}},
  {"object": {"global": "m.f"}, "keeps_args": true, "args": {"tuple": [1], "id": "args"}},
  {"ref": "args"},
  {"tensor": "complex64", "values": [[1, 2]], "conj": true, "neg": true, "location": "cuda:0"},
  {"tensor": "uint16", "values": [1], "location": "mps"},
  {"tensor": "qint8", "values": [-1], "quantizer": {"scale": 0.5, "zero_point": 1}},
  {"tensor": "quint8", "values": [9], "quantizer": {"axis": 0,
   "scale": {"tensor": "float64", "values": [2]},
   "zero_point": {"tensor": "int64", "values": [1], "id": "i"}}},
  {"parameter": {"tensor": "float32", "values": 1}, "state": {"dict": {"me": 1}}},
  {"parameter": {"meta_tensor": "float16", "shape": [2, 3]}, "requires_grad": false},
  {"subclassed": {"wrapper_tensor": "float32", "type": {"global": "m.W"}, "shape": [1],
   "device": {"device": "cuda:1"}}, "type": {"global": "m.W"}, "state": {"dict": {"a": 1}}},
  {"sparse_tensor": "sparse_coo", "shape": [3], "coalesced": true,
   "parts": [{"tensor": "int64", "values": [[1]], "id": "ii"}, {"ref": "i"}]},
  {"nested_tensor": {"ref": "i"}, "sizes": {"ref": "ii"}, "strides": {"ref": "ii"},
   "offsets": {"tensor": "int64", "values": [0]}},
  {"size": [2, 3]}, {"device": "cpu"}, {"dtype": "bfloat16"}, {"layout": "strided"}
])";

TEST(Description, KeepsEveryFormAtEveryProtocol) {
  for (const char* protocol : {"2", "3", "4", "5"}) {
    const Checkpoint typed = with_value(kEveryForm, std::string("2.14,protocol=") + protocol);
    expect_lossless(typed);
    EXPECT_EQ(dump(parse(dump(typed))), dump(typed));
    expect_lossless(load(memory_blob(save_to_string(typed))));
  }
}

struct StringCollector final : Observer {
  void enter(const Step& /*step*/) override {}
  void leave() noexcept override {}
  void wrote(const Write& write) override {
    if (write.field == "BINUNICODE") texts.emplace(write.bytes.substr(5));
    if (write.field == "SHORT_BINUNICODE") texts.emplace(write.bytes.substr(2));
  }

  std::set<std::string> texts;
};

// Tries each text that the writer uses, so sharing_index.cpp cannot fall behind it unseen.
TEST(Description, NeverMergesAStringWithOneOfTheWriters) {
  for (const char* profile : {"2.14", "2.14,protocol=4", "2.14,legacy,protocol=4"}) {
    Checkpoint checkpoint = with_value(kEveryForm, profile);
    StringCollector collector;
    save_to_string(checkpoint, &collector);
    ASSERT_TRUE(collector.texts.contains("storage"));
    for (const std::string& text : collector.texts) {
      const Ref str = checkpoint.graph.add(Str{text});
      checkpoint.graph.edit<List>(checkpoint.root).items.push_back(str);
    }
    expect_lossless(checkpoint);
  }
}

TEST(Description, KeepsTheProfileAndAddressKeys) {
  const Checkpoint legacy = parse(R"({
    "profile": "0.3,legacy",
    "sys_info": {"order": ["type_sizes", "little_endian", "protocol_version"]},
    "storages": {"s": {"hex": "01020304", "key": "9400", "location_interned": false}},
    "globals": [{"global": "m.Net", "source_file": "m.py", "source": "class Net: pass"}],
    "value": [{"tensor": "uint8", "shape": [1], "storage": "s",
               "view": {"key": "9500", "offset": 1, "size": 2}}, {"global": "m.Net"}]})");
  EXPECT_EQ(legacy.profile.sys_info.order[0], "type_sizes");
  EXPECT_THAT(save_to_string(legacy), testing::AllOf(HasSubstr("9400"), HasSubstr("class Net")));
  expect_lossless(legacy);

  const Checkpoint zip =
      parse(R"({"profile": "macos,crc=off", "prefix": {"hex": "ff"}, "value": 1})");
  EXPECT_EQ(zip.profile.prefix, "\xff");
  expect_lossless(zip);
}

TEST(Description, SpellsNumbersThatJsonCannotHold) {
  const std::string huge = "-0x8" + std::string(2999, '0');
  EXPECT_THAT(dump(with_value(R"({"int": ")" + huge + "\"}")), HasSubstr('"' + huge + '"'));
  EXPECT_THAT(dump(with_value(R"({"int": "0xff"})")), HasSubstr(R"("value": 255)"));
  EXPECT_THAT(dump(with_value("9007199254740992")), HasSubstr(R"({"int": "9007199254740992"})"));
  EXPECT_THAT(dump(with_value("18446744073709551615")), HasSubstr(R"("18446744073709551615")"));
  EXPECT_THAT(dump(with_value("[1.0, -0.0]")), HasSubstr(R"([{"float": 1.0}, {"float": -0.0}])"));
  const Checkpoint nan = parse(dump(with_value(R"({"float": "nan", "bits": "7ff0000000000001"})")));
  EXPECT_EQ(std::bit_cast<uint64_t>(nan.graph.get<Float>(nan.root).value), 0x7ff0000000000001U);
}

TEST(Description, PrintsAStringPlainlyOnlyWhereThatChangesNothing) {
  EXPECT_THAT(dump(with_value(R"([{"str": "fc.weight", "id": 1}, {"ref": 1}])")),
              HasSubstr(R"(["fc.weight", "fc.weight"])"));
  EXPECT_THAT(dump(with_value(R"([{"str": "ab"}, "ab"])")), HasSubstr(R"([{"str": "ab"}, "ab"])"));
}

TEST(Description, GrowsWithTheGraphAndNotWithItsPaths) {
  Checkpoint checkpoint;
  Graph& graph = checkpoint.graph;
  checkpoint.root = graph.list(std::vector<Ref>(1000, graph.intern(std::string(10'000, 'x'))));
  for (int i = 0; i < 60; ++i) checkpoint.root = graph.tuple({checkpoint.root, checkpoint.root});
  EXPECT_LT(dump(checkpoint).size(), 100'000U);
  expect_lossless(checkpoint);
}

TEST(Description, ReadsAndWritesLongTextInPieces) {
  // The unit's odd length puts the end of a piece at each place in it.
  const std::string unit = R"(é猫\n\"\\\u00e9\ud83d\ude00x1)";
  std::string typed;
  std::string meant;
  for (int i = 0; i < 40'000; ++i) {
    typed += unit;
    meant += "é猫\n\"\\é😀x1";
  }
  const std::string digits(1000, '7');
  const Checkpoint checkpoint = with_value(R"({"list": [")" + typed + R"(", {"str": ")" + typed +
                                           R"("}, ")" + digits + R"(", 1, ")" + typed + R"("]})");
  const auto& items = checkpoint.graph.get<List>(checkpoint.root).items;
  ASSERT_EQ(items.size(), 5);
  for (const size_t i : {0U, 1U, 4U})
    EXPECT_TRUE(checkpoint.graph.get<Str>(items[i]).text == meant);
  EXPECT_EQ(items[0], items[4]);
  EXPECT_NE(items[0], items[1]);
  EXPECT_EQ(checkpoint.graph.get<Str>(items[2]).text, digits);
  expect_lossless(checkpoint);
  EXPECT_THAT(value_refusal('"' + typed + "\\q\""), HasSubstr("line 1, column 1120013"));
  EXPECT_THAT(value_refusal('"' + typed), HasSubstr("missing closing quote"));
}

TEST(Description, ReadsLongHexAcrossWindows) {
  std::string bytes;
  for (int i = 0; i < 600'000; ++i) bytes += static_cast<char>(i % 251);
  const Checkpoint checkpoint =
      with_value(R"([{"tensor": "uint8", "shape": [600000], "hex": ")" + to_hex(bytes) +
                 R"("}, {"dict": {"hex": ")" + std::string(301, 'a') + R"(", "next": "b"}}])");
  const Graph& graph = checkpoint.graph;
  const std::vector<Ref>& items = graph.get<List>(checkpoint.root).items;
  EXPECT_TRUE(read_values(graph, graph.get<Tensor>(items[0])) == bytes);
  const std::vector<Entry>& entries = graph.get<Dict>(items[1]).entries;
  EXPECT_EQ(graph.get<Str>(entries[0].value).text, std::string(301, 'a'));
  EXPECT_EQ(graph.get<Str>(entries[1].value).text, "b");
}

TEST(Description, NeedsTheDataUnlessTheProfileSkipsIt) {
  const char* tensor = R"({"tensor": "int8", "values": [1, 2]})";
  const std::string without = dump(with_value(tensor), Data::Omit);
  EXPECT_THAT(without, Not(HasSubstr("hex")));
  EXPECT_THAT(refusal(without), HasSubstr("dump --data"));
  const Checkpoint skipping = with_value(tensor, "2.14,skip_data=on");
  EXPECT_EQ(save_to_string(parse(dump(skipping, Data::Omit))), save_to_string(skipping));
}

TEST(Description, GivesTheLineColumnAndPathOfAFault) {
  EXPECT_THAT(refusal("{\r\n \"value\": {\"dict\": {\"é.w\":\r\n  {\"size\": [1, \"2\"]}}}}"),
              HasSubstr("line 3, column 16 ($.value.dict['é.w'].size[1]): expected an integer"));
  EXPECT_THAT(refusal("{\n\"value\": [1,]}"), HasSubstr("line 2, column 13: not valid JSON"));
  EXPECT_THAT(value_refusal(R"([0, {"dict": {"a": 1, "a": 2}}])"),
              HasSubstr("column 33 ($.value[1].dict): the key 'a' is given twice"));
}

TEST(Description, RefusesWhatMakesNoSense) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"a": 1})", "has no tag"},
      {R"({"tuple": [], "list": []})", "unknown key 'tuple'"},
      {R"({"ref": 1})", "no value before this one has the id '1'"},
      {R"([{"set": [], "id": 1}, {"set": [], "id": 1}])", "given twice"},
      {R"({"dict": [[1]]})", "[key, value]"},
      {R"({"bytes": "0g"})", "hex digits"},
      {R"({"str": {"hex": "ff"}})", "not UTF-8"},
      {R"("\ud800")", "lone surrogate"},
      {"NaN", R"({"float": "nan"})"},
      {R"({"float": "nan", "bits": "1"})", "hex digits of a NaN"},
      {R"({"int": "1.5"})", "decimal digits"},
      {R"({"global": "OrderedDict"})", "module.name"},
      {R"({"object": "m.C"})", "a class or a function"},
      {R"({"object": {"global": "m.C"}, "args": 1})", "array of arguments"},
      {R"({"tensor": "f32", "values": [1]})", "'f32' is not a dtype"},
      {R"({"tensor": "int8", "values": [128]})", "128 does not fit in int8"},
      {R"({"tensor": "uint8", "values": [-1]})", "-1 does not fit in uint8"},
      {R"({"tensor": "int8", "values": [1.5]})", "expected an integer"},
      {R"({"tensor": "int8", "values": [[1], [2, 3]]})", "as in the first row"},
      {R"({"tensor": "int8", "values": [[1, 2]], "shape": [2, 1]})", "not the shape"},
      {R"({"tensor": "int8", "values": [1, 2], "shape": [1]})", "there are 2 values"},
      {R"({"tensor": "int16", "hex": "010203", "shape": [1]})", "needs 2 bytes"},
      {R"({"tensor": "float8_e5m2", "values": [1]})", R"(takes "hex")"},
      {R"({"tensor": "int8", "shape": [1]})", "exactly one of"},
      {R"({"tensor": "int8", "shape": [1], "storage": "s"})", "none named 's'"},
      {R"({"tensor": "int8", "values": [1, 2, 3], "shape": [2], "stride": [3]})", "storage"},
      {R"({"tensor": "int8", "values": [1, 2], "stride": [0]})", "two different values"},
      {R"({"tensor": "int8", "values": [1, 2], "offset": 9000000000})", "cannot lie"},
      {R"({"tensor": "int8", "values": [1, 2, 3, 4], "shape": [2, 2], "stride": [1, 2]})",
       "nest them"},
      {R"({"dict": [["a", 1], [{"str": "a"}, 2]]})", "given twice"},
      {R"({"ordered_dict": [[1, 1], [true, 2]]})", "given twice"},
      {R"({"set": [{"tuple": [1, "a"]}, {"tuple": [1.0, "a"]}]})", "given twice"},
      {R"({"device": "gpu"})", "knows no 'gpu'; it has cpu, cuda"},
      {R"({"device": "cuda:-1"})", "negative"},
      {R"({"layout": "dense"})", "knows no 'dense'"},
      {R"({"tensor": "int8", "values": [1], "strides": [1]})", "unknown key 'strides'"},
      {R"({"tensor": "int8", "values": [1], "quantizer": {"scale": 1, "zero_point": 0}})",
       "quantised dtype"},
      {R"({"tensor": "qint8", "values": [1], "id": 1, "quantizer":
           {"scale": {"ref": 1}, "zero_point": {"ref": 1}, "axis": 0}})",
       "for each channel"},
      {R"({"sparse_tensor": "sparse_coo", "shape": [], "id": 1, "parts": [{"ref": 1}, {"ref": 1}]})",
       "part of itself"},
      {R"({"parameter": {"ref": 1}, "id": 1})", "not a parameter"},
      {R"({"subclassed": 1, "type": {"global": "m.C"}})", "expected a tensor"},
      {R"({"sparse_tensor": "sparse_csr", "shape": [1], "parts": []})", "compressed indices"},
      {R"({"device": "cuda:x"})", "cuda:0"},
  };
  for (const auto& [value, cause] : cases)
    EXPECT_THAT(value_refusal(value), HasSubstr(cause)) << value;
  EXPECT_THAT(refusal(" \n"), HasSubstr("empty"));
  EXPECT_THAT(refusal("[]"), HasSubstr(R"(the key "value")"));
  EXPECT_THAT(refusal(std::string("{\"value\": 1}\0x", 14)), HasSubstr("zero byte"));
  EXPECT_THAT(refusal(R"({"version": 2, "value": 1})"), HasSubstr("version 1 only"));
  EXPECT_THAT(refusal(R"({"profile": "plan9", "value": 1})"), HasSubstr("($.profile)"));
  EXPECT_THAT(refusal(R"({"storages": {"s": {"size": 2, "hex": "00"}}, "value": 1})"),
              HasSubstr("has 1 bytes, not 2"));
}

TEST(Description, RefusesALongIntegerThatIsRepeatedWithoutEnd) {
  std::string value = R"([{"id": 1, "int": "0x)" + std::string(200'000, '7') + "\"}";
  for (int i = 0; i < 200; ++i) value += R"(, {"ref": 1})";
  EXPECT_THAT(value_refusal(value + "]"), HasSubstr("past the limit"));
}

TEST(Description, IsBoundedInDepth) {
  const auto nested = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  const LimitScope scope({.nesting = 1000});
  expect_lossless(with_value(nested(1000)));
  EXPECT_THAT(value_refusal(nested(1001)), HasSubstr("Limits::nesting"));
  EXPECT_THAT(value_refusal(nested(1'000'000)), HasSubstr("nest"));
}

}  // namespace
}  // namespace ptspec::description
