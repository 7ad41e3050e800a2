#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>

#include "conformance/corpus/make_case.h"

// The JSON files of a corpus, for the code that makes them.
namespace ptspec::corpus {

inline constexpr std::array<std::string_view, 4> kSourceKindNames = {"file", "expression", "script",
                                                                     "random"};

// NAME.json by itself, with NAME.pt beside it. Throws Error::io.
MadeCase read_case(const std::filesystem::path& path);

// ASCII, with a line for each field, row and case: short, yet good to diff.
std::string case_text(const MadeCase& made);
std::string manifest_text(const Corpus& corpus);

}  // namespace ptspec::corpus
