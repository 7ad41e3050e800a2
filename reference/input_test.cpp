#include <gmock/gmock.h>
#include <zip.h>

#include "reference/load.h"
#include "reference/zip/headers.h"
#include "reference/zip/testing.h"

// Damage to the ZIP structure. Forms that other tools make are in
// conformance/cli/tests/awkward_test.py.
namespace ptspec::zip_testing {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const NamedBytes kSampleRecords = {
    {"data.pkl", "\x80\x02N."}, {"data/0", "tensor"}, {"data/1", ""}, {"version", "3\n"}};

std::string refusal_of(const std::string& file, Repair repair = Repair::No) {
  return message_of([&] {
    const Input input = open_input(memory_blob(file), repair);
    for (const Record& record : input.archive->records()) record.data->verify();
  });
}

// The sample, with a field of the first structure that has `signature` set to `value`.
std::string patched(std::string_view signature, size_t offset, size_t width, uint64_t value) {
  std::string file = zip_of(kSampleRecords);
  return file.replace(file.find(signature) + offset, width, little_endian(value, width));
}

void expect_sample_records(const Input& input) {
  for (const auto& [name, bytes] : kSampleRecords) {
    ASSERT_NE(input.archive->find(name), nullptr) << name;
    EXPECT_EQ(input.archive->find(name)->data->read_all(), bytes) << name;
  }
}

std::vector<std::string> read_by_libzip(const std::string& file) {
  zip_source_t* source = zip_source_buffer_create(file.data(), file.size(), 0, nullptr);
  zip_t* archive = zip_open_from_source(source, ZIP_RDONLY, nullptr);
  std::vector<std::string> entries;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    zip_file_t* entry = zip_fopen_index(archive, i, 0);
    std::string& bytes = entries.emplace_back(file.size(), '\0');
    bytes.resize(zip_fread(entry, bytes.data(), bytes.size()));
    zip_fclose(entry);
  }
  zip_discard(archive);
  return entries;
}

TEST(OpenInput, FindsTheBytesThatLibzipReads) {
  NamedBytes records = {{"data.pkl", "N."}};
  for (size_t i = 0; i < 70; ++i) {
    records.emplace_back(std::string(i + 1, 'n'), std::string(i * i, static_cast<char>(i)));
  }
  for (const uint64_t alignment : {1, 64, 100}) {
    const std::string file = zip_of(records, {.alignment = alignment});
    const Input input = open_input(memory_blob(file), Repair::No);
    std::vector<std::string> ours;
    for (const Record& record : input.archive->records()) ours.push_back(record.data->read_all());
    EXPECT_EQ(ours.size(), records.size() + 1);
    EXPECT_EQ(ours, read_by_libzip(file));
  }
}

TEST(OpenInput, FindsNothingWrongWithOurOwnArchive) {
  const Input input = open_input(memory_blob(zip_of(kSampleRecords, {.prefix = "m"})), Repair::No);
  EXPECT_EQ(input.archive->prefix(), "m");
  EXPECT_THAT(input.findings, testing::IsEmpty());
  expect_sample_records(input);
}

TEST(OpenInput, NamesTheRuleThatADamagedFieldBreaks) {
  const auto entry = [](size_t offset, size_t width, uint64_t value) {
    return refusal_of(patched(zip::kCentralEntry, offset, width, value));
  };
  EXPECT_THAT(entry(8, 2, 1), AllOf(HasSubstr("encrypted"), HasSubstr("[zip.method]")));
  EXPECT_THAT(entry(10, 2, 93), HasSubstr("[zip.method]"));
  EXPECT_THAT(entry(10, 2, 8), HasSubstr("does not inflate"));
  EXPECT_THAT(entry(16, 4, 1), HasSubstr("[zip.crc]"));
  EXPECT_THAT(entry(20, 4, 1'000'000), HasSubstr("[zip.data-offset]"));
  EXPECT_THAT(entry(20, 4, zip::kMax32), HasSubstr("[zip.zip64]"));
  EXPECT_THAT(entry(24, 4, 3), HasSubstr("two sizes"));
  EXPECT_THAT(entry(28, 2, 60'000), HasSubstr("[zip.directory]"));
  EXPECT_THAT(entry(32, 2, 1), HasSubstr("no signature"));
  EXPECT_THAT(entry(42, 4, 1), HasSubstr("[zip.data-offset]"));
  EXPECT_THAT(entry(42, 4, 1'000'000), HasSubstr("[zip.data-offset]"));
  EXPECT_THAT(refusal_of(patched(zip::kZip64End, 32, 8, 4)), HasSubstr("holds more"));
  EXPECT_THAT(refusal_of(patched(zip::kZip64End, 32, 8, 6)), HasSubstr("holds fewer"));
  EXPECT_THAT(refusal_of(patched(zip::kZip64End, 32, 8, 1ULL << 62U)), HasSubstr("holds fewer"));
  EXPECT_THAT(refusal_of(patched(zip::kZip64End, 48, 8, ~0ULL)), HasSubstr("[zip.directory]"));
}

TEST(OpenInput, RefusesANameTwiceInAnyCase) {
  EXPECT_THAT(refusal_of(zip_of({{"data.pkl", "N."}, {"data/a", "1"}, {"DATA/A", "2"}})),
              HasSubstr("[zip.unique-names]"));
}

TEST(OpenInput, NotesALocalNameUnlikeTheCentralOne) {
  const std::string file = patched(zip::kLocalHeader, zip::kLocalHeaderSize, 1, 'X');
  EXPECT_EQ(open_input(memory_blob(file), Repair::No).findings.at(0).rule, "zip.headers");
}

TEST(OpenInput, CallsEveryCutTruncatedAndRepairsOnlyThoseThatLoseNoRecord) {
  const std::string file = zip_of(kSampleRecords);
  const size_t id_from = file.rfind(zip::kLocalHeader);
  for (size_t size = 1; size < file.size(); ++size) {
    const std::string cut = file.substr(0, size);
    ASSERT_THAT(refusal_of(cut), AllOf(HasSubstr("truncated"), HasSubstr("[file.complete]")));
    // A file that stops after its version is all that torch wrote before there was an id.
    const bool before_id = size >= id_from && size < id_from + zip::kLocalHeader.size();
    if (before_id || size >= file.find(zip::kCentralEntry)) {
      expect_sample_records(open_input(memory_blob(cut), Repair::Yes));
    } else {
      ASSERT_THAT(refusal_of(cut, Repair::Yes), HasSubstr("truncated")) << size;
    }
  }
}

TEST(OpenInput, IsNotMisledByAnArchiveInsideATensor) {
  const std::string inner = zip_of({{"data.pkl", "inner"}});
  const std::string empty_archive = std::string(zip::kEnd) + std::string(18, '\0');
  NamedBytes records = kSampleRecords;
  records.emplace_back("data/2", inner + empty_archive);
  records.emplace_back("data/3", std::string(100, 'x'));
  const std::string file = zip_of(records);
  expect_sample_records(open_input(memory_blob(file), Repair::No));
  EXPECT_THAT(refusal_of(file.substr(0, file.find("xxxx") + 4), Repair::Yes),
              HasSubstr("ends in record 'archive/data/3'"));
  const std::string behind_a_header = "HTTP/1.1 200 OK\r\n\r\n" + file.substr(0, file.find("xxxx"));
  EXPECT_THAT(refusal_of(behind_a_header, Repair::Yes), HasSubstr("a second archive"));
}

TEST(OpenInput, RepairsADirectoryThatWasNeverWritten) {
  std::string file = zip_of(kSampleRecords);
  std::fill(file.begin() + static_cast<ptrdiff_t>(file.find(zip::kCentralEntry)), file.end(), '\0');
  expect_sample_records(open_input(memory_blob(file), Repair::Yes));
}

TEST(OpenInput, DoesNotCallAFileThatGrewTruncated) {
  std::string file = zip_of(kSampleRecords);
  file.insert(file.find("tensor"), "\r");
  EXPECT_THAT(refusal_of(file, Repair::Yes), HasSubstr("text mode"));
}

TEST(OpenInput, RefusesTwoArchivesInOneFile) {
  const std::string file = zip_of(kSampleRecords);
  EXPECT_THAT(refusal_of(file + file, Repair::Yes), HasSubstr("a second archive"));
}

}  // namespace
}  // namespace ptspec::zip_testing
