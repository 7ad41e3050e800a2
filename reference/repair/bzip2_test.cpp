#include "reference/repair/bzip2.h"

#include <bzlib.h>
#include <gmock/gmock.h>

#include <random>

#include "reference/io/spool.h"
#include "reference/zip/testing.h"

namespace ptspec::zip_testing {
namespace {

std::string bzipped(std::string bytes) {
  std::string packed(bytes.size() * 2 + 600, '\0');
  auto size = static_cast<unsigned>(packed.size());
  EXPECT_EQ(BZ2_bzBuffToBuffCompress(packed.data(), &size, bytes.data(),
                                     static_cast<unsigned>(bytes.size()), 1, 0, 0),
            BZ_OK);
  return packed.substr(0, size);
}

std::string bunzipped(const std::string& packed, uint64_t size) {
  return bunzipped_blob(memory_blob(packed), {size, "data/0"}, make_spool())->read_all();
}

TEST(Bzip2, ReadsStreamsOfSeveralChunks) {
  std::mt19937 random(1);
  std::string noise(Blob::kChunk + 5000, '\0');
  for (char& byte : noise) byte = static_cast<char>(random());
  for (const std::string& bytes : {std::string(), noise, std::string(Blob::kChunk * 2, 'x')}) {
    EXPECT_TRUE(bunzipped(bzipped(bytes), bytes.size()) == bytes) << bytes.size();
  }
}

TEST(Bzip2, RefusesWhatDiffersFromTheClaim) {
  using testing::HasSubstr;
  const std::string packed = bzipped("a tensor");
  EXPECT_THAT(message_of([&] { bunzipped(packed, 9); }), HasSubstr("shorter"));
  EXPECT_THAT(message_of([&] { bunzipped(packed, 7); }), HasSubstr("longer"));
  EXPECT_THAT(message_of([&] { bunzipped(packed.substr(0, 20), 8); }), HasSubstr("shorter"));
  EXPECT_THAT(message_of([&] { bunzipped("", 8); }), HasSubstr("shorter"));
  EXPECT_THAT(message_of([&] { bunzipped("no" + packed, 8); }), HasSubstr("bad data"));
  std::string wrong_checksum = packed;
  wrong_checksum[10] ^= 1;
  EXPECT_THAT(message_of([&] { bunzipped(wrong_checksum, 8); }), HasSubstr("bad data"));
}

}  // namespace
}  // namespace ptspec::zip_testing
