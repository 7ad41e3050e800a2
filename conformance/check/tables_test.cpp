// The tables of SPEC.md against those of the code.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <sstream>

#include "conformance/check/rules.h"
#include "conformance/check/weights_only/unpickler.h"
#include "reference/torch/dtype.h"
#include "reference/torch/release.h"

namespace ptspec::rules {
namespace {

using Row = std::vector<std::string>;

Row split(const std::string& text, char separator) {
  Row parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) {
    std::erase(part, '`');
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
  ASSERT_EQ(rows.size(), features().size());
  for (size_t i = 0; i < rows.size(); ++i) {
    EXPECT_EQ(rows[i][1], to_string(features()[i].since))
        << rows[i][0] << ": " << features()[i].what;
  }
}

}  // namespace
}  // namespace ptspec::rules
