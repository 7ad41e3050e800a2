#include "reference/torch/profile.h"

#include <gmock/gmock.h>

#include "reference/support/testing.h"
#include "reference/torch/dtype.h"
#include "reference/torch/release.h"

namespace ptspec {
namespace {

TEST(Tables, RowsAreInTheOrderOfTheirEnums) {
  for (size_t i = 0; i < dtypes().size(); ++i) EXPECT_EQ(static_cast<size_t>(dtypes()[i].dtype), i);
  for (size_t i = 0; i < features().size(); ++i)
    EXPECT_EQ(static_cast<size_t>(features()[i].feature), i);
}

TEST(Profile, ItsTextGivesItBack) {
  for (const char* text :
       {"2.14,linux", "1.5,windows,zip", "0.4,linux,legacy", "2.6,linux-gcc8,legacy,python=3.9",
        "2.14,macos,protocol=5,pickler=python,crc=off",
        "2.14,linux,alignment=1,skip_data=on,late_byteorder=on"}) {
    EXPECT_EQ(to_string(parse_profile(text)), text);
  }
}

TEST(Profile, ANewReleaseKeepsTheMachineAndDropsTheOptions) {
  const Profile base = parse_profile("1.4,macos,protocol=4,prefix=model,crc=false");
  const Profile changed = parse_profile(" alignment = 16, torch-2.14.1+cpu ,", base);
  EXPECT_EQ(to_string(changed), "2.14,macos,protocol=4,alignment=16");
  EXPECT_EQ(changed.prefix, "model");
}

TEST(Profile, AMistakeSaysWhatIsWanted) {
  const std::pair<const char*, const char*> cases[] = {
      {"newest", "zip, legacy, linux"},   {"colour=red", "no setting 'colour'"},
      {"torch=two", "such as 2.14"},      {"python=3", "such as 3.13"},
      {"host=plan9", "linux, macos"},     {"crc=maybe", "off or on"},
      {"protocol=2x", "a number"},        {"3.0", "from 0.3 to 2.14"},
      {"alignment=0", "from 1 to 65536"}, {"2.6,alignment=16", "2.7 or later"},
      {"2.1,crc=off", "2.6 or later"},    {"1.0,zip", "the ZIP container"}};
  for (const auto& mistake : cases) {
    EXPECT_THAT(message_of([&] { validate(parse_profile(mistake.first)); }),
                testing::HasSubstr(mistake.second));
  }
}

}  // namespace
}  // namespace ptspec
