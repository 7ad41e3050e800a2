#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "conformance/corpus/corpus.h"

// Any checkpoint file as a case, with the reference's answer as the expected one.
namespace ptspec::corpus {

struct MadeCase {
  Case item;
  Answer answer;
};

enum class Detail : uint8_t {
  Rows,   // Enough to judge a reader: features, tier, size and rows.
  Whole,  // Also the checksum, what `check` tells and, for a small file, the description.
};

// Streams the storages, so memory does not grow with them. Throws what load() throws, and for a
// wrong CRC.
MadeCase case_of_file(const std::filesystem::path& file, std::string id,
                      Detail detail = Detail::Whole);

// The same, but a file that breaks a rule gives an invalid case, with that rule and its fault.
MadeCase case_of_any_file(const std::filesystem::path& file, std::string id,
                          Detail detail = Detail::Whole);

// The last part of an id, from any text: "Épreuve 2" gives "preuve-2-" and six hex digits.
std::string id_for_name(std::string_view name);

// Writes NAME.json as a corpus has it, and notes its path and checksum in `made`.
void write_case_json(MadeCase& made, const std::filesystem::path& json);

}  // namespace ptspec::corpus
