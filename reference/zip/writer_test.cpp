#include "reference/zip/writer.h"

#include <gmock/gmock.h>

#include "reference/io/file.h"
#include "reference/load.h"
#include "reference/zip/crc.h"
#include "reference/zip/headers.h"
#include "reference/zip/serialization_id.h"
#include "reference/zip/testing.h"

namespace ptspec::zip_testing {
namespace {

using testing::HasSubstr;

TEST(ZipWriter, WritesWhatTorchDoesForNone) {
  const std::string file = zip_of({{"data.pkl", "\x80\x02N."},
                                   {".format_version", "1"},
                                   {".storage_alignment", "64"},
                                   {"byteorder", "little"},
                                   {"version", "3\n"}});
  // Measured on the file from torch 2.14.
  EXPECT_EQ(file.size(), 1261U);
  EXPECT_EQ(update_crc(0, file), 0x99F4625EU);
  EXPECT_THAT(file, HasSubstr("0290846867776292310400082719495361317287"));
}

TEST(ZipWriter, LabelsEveryByteInOrder) {
  struct Listener : Observer {
    void enter(const Step& /*step*/) override { ++depth; }
    void leave() noexcept override { --depth; }
    void wrote(const Write& write) override {
      EXPECT_GT(depth, 0);
      bytes += write.bytes;
      fields.emplace_back(write.field);
    }
    int depth = 0;
    std::string bytes;
    std::vector<std::string> fields;
  } listener;
  StringSink sink;
  ZipWriter writer(sink, {}, &listener);
  const auto produce = [](Sink& to) { to.write("N."); };
  writer.write_record("data.pkl", 2, produce, [](Observer& to) {
    to.wrote({"N", "NONE"});
    to.wrote({".", "STOP"});
  });
  writer.write_record("data/0", *memory_blob(std::string(Blob::kChunk + 1, 'x')));
  writer.write_record("data/1", "");
  writer.write_record_metadata("data/2", 5);
  writer.write_record("version", "3\n");
  writer.write_end_of_file();

  EXPECT_TRUE(listener.bytes == sink.bytes);
  EXPECT_EQ(listener.depth, 0);
  EXPECT_THAT(listener.fields, testing::IsSupersetOf({"NONE", "STOP", "padding", "skipped data"}));
  EXPECT_THAT(listener.fields, testing::Not(testing::Contains("")));
}

TEST(ZipWriter, AlignsEveryRecord) {
  for (const uint64_t alignment : {1, 64, 100, 4096, 65536}) {
    const std::string file =
        zip_of({{"data.pkl", "N."}, {"data/0", ""}, {"data/1", "abc"}}, {.alignment = alignment});
    const Input input = open_input(memory_blob(file), Repair::No);
    for (const Record& record : input.archive->records()) {
      EXPECT_EQ(record.data_offset % alignment, 0U) << record.name << " at " << alignment;
    }
  }
}

TEST(ZipWriter, RefusesWhatItsFieldsCannotHold) {
  EXPECT_THAT(message_of([] { zip_of({}, {.alignment = 0}); }), HasSubstr("[zip.alignment]"));
  EXPECT_THAT(message_of([] { zip_of({}, {.alignment = 131072}); }), HasSubstr("padding"));
  EXPECT_THAT(message_of([] { zip_of({}, {.alignment = ~uint64_t{0}}); }), HasSubstr("padding"));
  EXPECT_THAT(message_of([] { zip_of({{std::string(65530, 'n'), ""}}); }), HasSubstr("65,535"));
}

TEST(ZipWriter, LeavesCrcsOutWhenTold) {
  const std::string file = zip_of({{"data.pkl", "N."}, {"data/0", "abc"}}, {.crc = false});
  const Input input = open_input(memory_blob(file), Repair::No);
  for (const Record& record : input.archive->records()) EXPECT_EQ(record.crc, 0U);
  EXPECT_EQ(input.archive->find("data/0")->data->read_all(), "abc");
}

TEST(ZipWriter, TakesDataThatLooksLikeADescriptorForOne) {
  const std::string data("PK\7\10\5\0\0\0", 8);
  NullSink sink;
  ZipWriter writer(sink, {});
  writer.write_record("data/0", *memory_blob(data));
  const uint64_t expected = hash_combine(hash_combine(0, 5), update_crc(0, data));
  EXPECT_EQ(std::stoull(writer.serialization_id().substr(20)), expected);
}

using Zip64 = InScratchFolder;

// The file is nearly all holes.
TEST_F(Zip64, SizesAndOffsetsComeBackAroundTheEdge) {
  for (const uint64_t size : {zip::kMax32 - 1, zip::kMax32, zip::kMax32 + 1}) {
    OutputFile out(folder / "large.pt");
    ZipWriter writer(out, {});
    writer.write_record("data.pkl", "N.");
    writer.write_record_metadata("data/0", size);
    writer.write_record_metadata("data/1", size);
    writer.write_record("version", "3\n");
    writer.write_end_of_file();
    out.commit();

    const Input input = open_input(folder / "large.pt", Repair::No);
    EXPECT_THAT(input.findings, testing::IsEmpty());
    EXPECT_EQ(input.archive->find("data/0")->data->size(), size);
    EXPECT_EQ(input.archive->find("data/1")->data->size(), size);
    EXPECT_EQ(input.archive->find("version")->data->read_all(), "3\n");
  }
}

TEST_F(Zip64, CountsPast65535) {
  NamedBytes records = {{"data.pkl", "N."}};
  for (int i = 0; i < 65535; ++i) records.emplace_back("data/" + std::to_string(i), "");
  const Input input = open_input(memory_blob(zip_of(records)), Repair::No);
  EXPECT_EQ(input.archive->records().size(), 65537U);
  EXPECT_NE(input.archive->find("DATA/65534"), nullptr);
  EXPECT_EQ(input.archive->find("data/65535"), nullptr);
}

}  // namespace
}  // namespace ptspec::zip_testing
