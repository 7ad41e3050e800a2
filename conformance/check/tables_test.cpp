// The tables of SPEC.md against those of the code.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "conformance/check/rules.h"
#include "conformance/check/weights_only/unpickler.h"
#include "reference/pickle/python2_names.h"
#include "reference/torch/dtype.h"
#include "reference/torch/profile.h"
#include "reference/torch/release.h"
#include "reference/zip/serialization_id.h"
#include "reference/zip/string_hash.h"

namespace ptspec::rules {
namespace {

using Row = std::vector<std::string>;

Row split(const std::string& text, char separator) {
  Row parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) {
    std::erase(part, '`');
    part = part.substr(0, part.find("†"));
    part.erase(part.find_last_not_of(' ') + 1);
    parts.push_back(part.erase(0, part.find_first_not_of(' ')));
  }
  return parts;
}

// The first `columns` cells of each row of the table whose heading starts so.
std::vector<Row> spec_table(std::string_view heading, size_t columns) {
  std::istringstream lines(std::string(specification().substr(specification().find(heading))));
  std::vector<Row> rows;
  for (std::string line; std::getline(lines, line) && !line.empty();) {
    rows.push_back(split(line.substr(1), '|'));
    rows.back().resize(columns);
  }
  return {rows.begin() + 2, rows.end()};
}

TEST(Tables, Opcodes) {
  constexpr std::array kArguments = {
      "",     "u8",         "u16",        "u32",         "u64",         "i32",        "f64",
      "line", "line, line", "u8 + bytes", "u32 + bytes", "i32 + bytes", "u64 + bytes"};
  std::vector<Row> expected;
  for (const pickle::Opcode& opcode : pickle::opcodes()) {
    expected.push_back(
        {std::string(opcode.name), fmt::format("{:02x}", static_cast<int>(opcode.op)),
         kArguments.at(static_cast<size_t>(opcode.argument)), std::to_string(opcode.protocol),
         weights_only::is_allowed(opcode.op) ? "yes" : "no"});
  }
  std::vector<Row> rows = spec_table("| Opcode | Byte |", 6);
  for (Row& row : rows) row.erase(row.begin() + 4);
  EXPECT_THAT(rows, testing::UnorderedElementsAreArray(expected));
}

TEST(Tables, DTypes) {
  constexpr std::array kRoutes = {"v2", "v3", "quantized", "refused"};
  std::vector<Row> expected;
  for (const DTypeInfo& type : dtypes()) {
    expected.push_back({std::string(type.name), std::to_string(type.itemsize),
                        kRoutes.at(static_cast<size_t>(type.route)),
                        std::string(type.storage_class),
                        type.route == Route::Refused ? "" : to_string(type.since)});
  }
  std::vector<Row> rows;
  for (const Row& row : spec_table("| Dtype | Bytes |", 5)) {
    for (const std::string& name : split(row[0], ' ')) rows.emplace_back(row)[0] = name;
  }
  EXPECT_THAT(rows, testing::UnorderedElementsAreArray(expected));
}

TEST(Tables, Releases) {
  const std::vector<Row> rows = spec_table("| Change | Since |", 2);
  std::vector<FeatureInfo> sorted(features().begin(), features().end());
  std::ranges::stable_sort(sorted, {}, &FeatureInfo::since);
  ASSERT_EQ(rows.size(), sorted.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    EXPECT_EQ(rows[i][1], to_string(sorted[i].since)) << rows[i][0] << ": " << sorted[i].what;
  }
}

TEST(Tables, DefaultPythons) {
  std::vector<Row> changes;
  for (Version torch = kOldestTorch; torch <= kNewestTorch;) {
    const std::string python = to_string(default_python(torch));
    if (changes.empty() || changes.back()[1] != python)
      changes.push_back({to_string(torch), python});
    torch = torch.minor < 99 ? Version{torch.major, torch.minor + 1} : Version{torch.major + 1, 0};
  }
  EXPECT_EQ(spec_table("| From release | Default Python |", 2), changes);
}

TEST(Tables, HashesOfRecordNames) {
  const auto half_a = [](Host host, size_t storages) {
    Row names = {"data.pkl", ".format_version", ".storage_alignment", "byteorder"};
    for (size_t i = 0; i < storages; ++i) names.push_back(fmt::format("data/{}", i));
    names.emplace_back("version");
    const std::vector<std::string_view> views(names.begin(), names.end());
    return fmt::format("{:020}", hash_names(host, views));
  };
  std::vector<Row> expected;
  for (const Row& row : spec_table("| Host | Library |", 1)) {
    const Host host = parse_profile(row[0]).host;
    expected.push_back({row[0], fmt::format("0x{:016X}", string_hash(host, "data.pkl")),
                        half_a(host, 4), half_a(host, 600)});
  }
  EXPECT_THAT(spec_table("| Host | H of", 4), testing::UnorderedElementsAreArray(expected));
}

TEST(Tables, Python2Names) {
  const auto written = [](std::string_view module, std::string_view name) {
    const pickle::GlobalName old = pickle::to_python2({module, name});
    return fmt::format("{} {}", old.module, old.name);
  };
  for (const Row& row : spec_table("| Exceptions | Name written |", 2)) {
    for (const std::string& name : split(row[0], ' '))
      EXPECT_EQ(written("builtins", name), "exceptions " + (row[1] == "the same" ? name : row[1]));
  }
  for (const Row& row : spec_table("| Python 3 global |", 2)) {
    const Row global = split(row[0], ' ');
    EXPECT_EQ(written(global[0], global[1]), row[1]);
  }
  for (const Row& row : spec_table("| Python 3 module |", 2))
    EXPECT_EQ(written(row[0], "other"), row[1] + " other");
}

}  // namespace
}  // namespace ptspec::rules
