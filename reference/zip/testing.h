#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "reference/support/testing.h"
#include "reference/zip/writer.h"

// What the tests of this folder share.
namespace ptspec::zip_testing {

using NamedBytes = std::vector<std::pair<std::string, std::string>>;

// An archive of these records, closed by its serialization id.
inline std::string zip_of(const NamedBytes& records, ZipOptions options = {}) {
  StringSink sink;
  ZipWriter writer(sink, std::move(options));
  for (const auto& [name, bytes] : records) writer.write_record(name, bytes);
  writer.write_record(".data/serialization_id", writer.serialization_id());
  writer.write_end_of_file();
  return sink.bytes;
}

class InScratchFolder : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = std::filesystem::temp_directory_path() / "ptspec-test-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder = name;
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  std::filesystem::path folder;
};

}  // namespace ptspec::zip_testing
