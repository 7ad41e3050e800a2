#include "conformance/trace/locate.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <utility>

#include "reference/save.h"
#include "reference/torch/values.h"

namespace ptspec::trace {
namespace {

using testing::HasSubstr;

class Locate : public testing::Test {
 protected:
  Locate() {
    Graph& graph = checkpoint_.graph;
    const Ref tensor = make_tensor(graph, DType::UInt8, {kLong}, std::string(kLong, 'd'));
    checkpoint_.root =
        graph.dict({{graph.intern("model"), graph.list({tensor, graph.str("text")})}});
  }

  Difference difference_from(const std::string& file) const {
    return first_difference(checkpoint_, *memory_blob(file)).value();
  }

  static constexpr int64_t kLong = 300'000;
  Checkpoint checkpoint_;
};

TEST_F(Locate, FindsNothingInOurOwnFile) {
  EXPECT_FALSE(first_difference(checkpoint_, *memory_blob(save_to_string(checkpoint_))));
}

TEST_F(Locate, NamesTheStepTheObjectAndTheOpcode) {
  for (const char* profile : {"2.14", "2.14,legacy", "2.14,protocol=4"}) {
    checkpoint_.profile = parse_profile(profile);
    std::string file = save_to_string(checkpoint_);
    const size_t put = file.find("text") + 4;
    const char ours = std::exchange(file[put], '!');

    const Difference difference = difference_from(file);
    EXPECT_EQ(difference.offset, put);
    EXPECT_EQ(difference.step, "save > save_str > memoize");
    EXPECT_EQ(difference.path, "['model'][1]");
    EXPECT_EQ(difference.field, checkpoint_.profile.pickle.protocol == 4 ? "MEMOIZE" : "BINPUT");
    EXPECT_EQ(difference.ours[0], ours);
    EXPECT_EQ(difference.opcode, static_cast<pickle::Op>(ours));
    EXPECT_THAT(to_string(difference), HasSubstr("the file has 21"));
  }
}

TEST_F(Locate, NamesTheRecordOfADifferenceDeepInItsData) {
  std::string file = save_to_string(checkpoint_);
  const size_t last = file.find("dddd") + kLong - 1;
  file[last] = 'e';
  const Difference difference = difference_from(file);
  EXPECT_EQ(difference.offset, last);
  EXPECT_EQ(difference.kind, WriteKind::Data);
  EXPECT_EQ(difference.record, "data/0");
  EXPECT_THAT(to_string(difference),
              HasSubstr("data in write_record data/0: the reference writes 64, the file has 65"));
}

TEST_F(Locate, TellsAShorterFileFromALongerOne) {
  const std::string file = save_to_string(checkpoint_);
  const Difference cut = difference_from(file.substr(0, file.size() - 2));
  EXPECT_EQ(cut.offset, file.size() - 2);
  EXPECT_EQ(cut.field, "comment length");
  EXPECT_THAT(to_string(cut), HasSubstr("the file has nothing"));

  const Difference longer = difference_from(file + "x");
  EXPECT_EQ(longer.field, "end of file");
  EXPECT_EQ(longer.theirs, "x");
  EXPECT_EQ(difference_from("").offset, 0U);
}

TEST(TwoFiles, PartAtTheFirstOtherByteOrAtTheShorterOnesEnd) {
  const std::string same(Blob::kChunk + 5, 's');
  const auto parting = [&](const std::string& a, const std::string& b) {
    return first_differing_offset(*memory_blob(same + a), *memory_blob(same + b));
  };
  EXPECT_EQ(parting("ab", "ab"), std::nullopt);
  EXPECT_EQ(parting("ab", "ac"), same.size() + 1);
  EXPECT_EQ(parting("a", "ab"), same.size() + 1);
  EXPECT_EQ(parting("ab", ""), same.size());
}

}  // namespace
}  // namespace ptspec::trace
