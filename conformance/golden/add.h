#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "conformance/golden/maker.h"

namespace ptspec::golden {

struct Addition {
  std::vector<Recipe> recipes;
  std::optional<std::string> python;
  std::string topic;  // The middle of each id.
  std::string name;   // The end of the id. Empty, it comes from the source.
  std::string note;
  bool replace = false;  // A case that has the name already gives way.
};

// What came of a command. With any errors, the folder is as it was.
struct Changes {
  std::vector<std::string> lines;  // One for each case.
  std::vector<std::string> warnings;
  std::vector<std::string> errors;
  size_t unchanged = 0;
};

// Makes the corpus if need be. Throws Error::usage for a clash of names.
Changes add(const std::filesystem::path& folder, const Addition& addition);

// Makes each of the user's cases again, and gives a line for each that came out differently.
Changes regenerate(const std::filesystem::path& folder, const std::optional<std::string>& python,
                   bool update);

// For either: the warning that a case's disagreement deserves, if it has one.
void note_disagreement(const NewCase& made, const std::string& torch, Changes& changes);

// "own/model" for "valid/own/model".
std::string name_in(const std::string& id);

}  // namespace ptspec::golden
