#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// What an adapter says when it refuses a file or crashes. No words are known to mean anything: they
// are only shown, and compared with what the same adapter says of another file.
namespace ptspec::runner {

using WordSet = std::set<std::string, std::less<>>;

struct Wording {
  // Of the line that tells the cause, less its paths and the numbers that are places or sizes; and
  // where a stack trace follows it, of the first place in the source.
  std::vector<std::string> words;
  WordSet echoes;   // Those that the file itself holds: keys, and the names of the user's classes.
  WordSet globals;  // Those that name a dtype, or a class or function of torch, numpy or Python.
};

// The echoes and the globals are left empty if `file` is empty or cannot be read.
Wording wording_of(std::string_view message, const std::filesystem::path& file);

enum class Globals : bool { Compare, Ignore };
bool is_worded_alike(const Wording& a, const Wording& b, Globals globals = Globals::Compare);

// That line for people, less the folders, files and numbers that vary from run to run.
std::string gist(std::string_view message);

std::string without_folder(std::string message, const std::filesystem::path& folder);

}  // namespace ptspec::runner
