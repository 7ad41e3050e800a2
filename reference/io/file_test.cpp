#include "reference/io/file.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "reference/io/draft.h"
#include "reference/io/spool.h"
#include "reference/zip/testing.h"

namespace ptspec::zip_testing {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::string counted_bytes(size_t size) {
  std::string bytes(size, '\0');
  for (size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>(i % 251);
  return bytes;
}

class Files : public InScratchFolder {
 protected:
  fs::path target() const { return folder / "model.pt"; }
  std::string contents() const { return open_file(target())->read_all(); }
  auto file_count() const { return std::distance(fs::directory_iterator(folder), {}); }
};

TEST_F(Files, ReadsAnyRangeInAnyOrder) {
  const std::string bytes = counted_bytes(100'000);
  write_file(target(), bytes);
  const BlobPtr file = open_file(target());
  for (const size_t offset : {50'000, 0, 16'380, 16'384, 70'000, 69'999}) {
    for (const size_t length : {0, 1, 8, 4096, 4097, 30'000}) {
      EXPECT_TRUE(file->read(offset, length) == bytes.substr(offset, length)) << offset;
    }
  }
}

TEST_F(Files, SaysWhyItCannotRead) {
  EXPECT_THAT(message_of([&] { open_file(target()); }),
              HasSubstr("model.pt: cannot open: No such"));
  EXPECT_THAT(message_of([&] { open_file(folder); }), HasSubstr("Is a directory"));
  EXPECT_THAT(message_of([&] { open_file("/dev/zero"); }), HasSubstr("a device"));

  write_file(target(), "0123456789");
  const BlobPtr file = open_file(target());
  fs::resize_file(target(), 4);
  EXPECT_THAT(message_of([&] { file->read_all(); }), HasSubstr("shrank"));
}

TEST_F(Files, GoThroughAPipe) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  OutputFile out("/dev/fd/" + std::to_string(ends[1]));
  out.write("ab");
  out.skip(2);
  out.commit();
  close(ends[1]);
  EXPECT_EQ(open_file("/dev/fd/" + std::to_string(ends[0]))->read_all(), std::string("ab\0\0", 4));
  close(ends[0]);
}

TEST(Spool, ReadsAcrossItsFileAndItsMemory) {
  const std::string part = counted_bytes(1'000'003);
  const auto spool = make_spool();
  std::string all;
  for (int i = 0; i < 6; ++i) {
    spool->write(part);
    all += part;
  }
  EXPECT_TRUE(spool->read_all() == all);
}

TEST_F(Files, KeepTheOldBytesUntilCommitted) {
  write_file(target(), "old");
  OutputFile(target()).write(counted_bytes(Blob::kChunk));
  EXPECT_EQ(contents(), "old");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Files, EndInAHoleOfTheRightLength) {
  OutputFile out(target());
  out.write("a");
  out.skip(Blob::kChunk);
  out.write("b");
  out.skip(Blob::kChunk);
  out.commit();
  const std::string hole(Blob::kChunk, '\0');
  EXPECT_TRUE(contents() == "a" + hole + "b" + hole);
}

TEST_F(Files, KeepTheirPermissionsAndTheLinksToThem) {
  fs::create_symlink("model.pt", folder / "latest.pt");
  write_file(folder / "latest.pt", "old");
  fs::permissions(target(), fs::perms::owner_read | fs::perms::owner_write);
  write_file(folder / "latest.pt", "new");
  EXPECT_TRUE(fs::is_symlink(folder / "latest.pt"));
  EXPECT_EQ(contents(), "new");
  EXPECT_EQ(fs::status(target()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Files, SayWhyTheyCannotBeWritten) {
  EXPECT_THAT(message_of([&] { write_file(folder / "no" / "x.pt", ""); }), HasSubstr("No such"));
  EXPECT_THAT(message_of([&] { write_file(folder, ""); }), HasSubstr("Is a directory"));
  EXPECT_EQ(file_count(), 0);
}

// As on a file system that has no unnamed files.
TEST_F(Files, WithANamedDraftAppearOnlyWhenPublished) {
  Draft(target(), Draft::Naming::AtOnce).file().write("lost");
  EXPECT_EQ(file_count(), 0);
  Draft draft(target(), Draft::Naming::AtOnce);
  draft.file().write("new");
  EXPECT_FALSE(fs::exists(target()));
  draft.publish();
  EXPECT_EQ(contents(), "new");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Files, ANamedDraftGoesWhenItsProgramSaysSo) {
  write_file(target(), "old");
  const Draft draft(target(), Draft::Naming::AtOnce);
  EXPECT_EQ(file_count(), 2);
  remove_named_drafts();
  EXPECT_EQ(contents(), "old");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Files, AreWrittenWithoutTouchingTheSignalsOfTheProgram) {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ}) {
    const auto before = std::signal(signal, SIG_DFL);
    write_file(target(), "new");
    EXPECT_EQ(std::signal(signal, before), SIG_DFL) << signal;
  }
}

TEST_F(Files, TellOnlyTheirOwnWatcherOfReads) {
  write_file(target(), "0123456789");
  uint64_t heard = 0;
  const BlobPtr watched = open_file(target(), [&](const FileRead& read) { heard += read.length; });
  contents();
  EXPECT_EQ(heard, 0);
  watched->read_all();
  EXPECT_EQ(heard, 10);
}

}  // namespace
}  // namespace ptspec::zip_testing
