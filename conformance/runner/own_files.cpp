#include "conformance/runner/own_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

namespace fs = std::filesystem;

std::string id_of(const fs::path& file) {
  const std::string path = file.lexically_normal().generic_string();
  const bool is_printable = printable(path) == path;
  std::string id = path == "version" || path == "release" ? "./" : "";  // Words of a baseline.
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool as_it_is =
        byte >= 0x80 ? is_printable : byte > ' ' && byte < 0x7F && c != '#' && c != '%' && c != ':';
    id += as_it_is ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return id;
}

// Hidden files and folders belong to git, to editors and to macOS.
std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator each(folder), end; each != end; ++each) {
    if (each->path().filename().string().starts_with('.')) {
      each.disable_recursion_pending();
    } else if (each->is_regular_file()) {
      files.push_back(each->path());
    }
  }
  std::ranges::sort(files);
  return files;
}

corpus::MadeCase case_of(const fs::path& file) {
  try {
    return corpus::case_of_any_file(fs::absolute(file), id_of(file), corpus::Detail::Rows);
  } catch (const Error& error) {
    if (!error.blames_input()) throw;
    throw Error::usage(fmt::format("there is no answer to judge a reader by: {}", error.what()));
  }
}

void add_folder(const fs::path& folder, OwnFiles& own) {
  const size_t before = own.cases.size();
  for (const fs::path& file : files_in(folder)) {
    corpus::MadeCase made = case_of(file);
    const fs::path extension = file.extension();
    if (made.item.expect == corpus::Expect::Valid || extension == ".pt" || extension == ".pth" ||
        extension == ".ckpt") {
      own.cases.push_back(std::move(made));
    } else {
      ++own.ignored;
    }
  }
  if (own.cases.size() == before)
    throw Error::usage(
        fmt::format("the folder {} holds no checkpoint", repr(folder.string(), 200)));
}

}  // namespace

OwnFiles cases_of_files(const std::vector<std::string>& paths) {
  OwnFiles own;
  for (const std::string& path : paths) {
    if (fs::is_directory(path)) {
      add_folder(path, own);
    } else if (fs::is_regular_file(path)) {
      own.cases.push_back(case_of(path));
    } else {
      throw Error::usage(fmt::format(
          fmt::runtime(
              fs::exists(path)
                  ? "{} cannot be read twice, by the reader and by ptspec; copy it to a file"
                  : "there is no file or folder {}"),
          repr(path, 200)));
    }
  }
  std::set<std::string> seen;
  std::erase_if(own.cases,
                [&](const corpus::MadeCase& made) { return !seen.insert(made.item.id).second; });
  return own;
}

}  // namespace ptspec::runner
