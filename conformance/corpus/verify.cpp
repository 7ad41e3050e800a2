#include "conformance/corpus/verify.h"

#include <algorithm>
#include <set>

#include "conformance/support/sha256.h"
#include "reference/io/file.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::corpus {
namespace {

using Problems = std::vector<std::string>;

void verify_checksum(const std::filesystem::path& path, const std::string& expected,
                     Problems& problems) {
  try {
    Sha256 digest;
    open_file(path)->stream([&](std::string_view chunk) { digest.update(chunk); });
    if (digest.hex_digest() == expected) return;
    problems.push_back(printable(path.string()) + ": its SHA-256 is not the manifest's");
  } catch (const Error& error) {
    problems.emplace_back(error.what());
  }
}

Problems unlisted_files(const Corpus& corpus) {
  std::set<std::filesystem::path> listed;
  for (const Case& item : corpus.cases) listed.insert({item.file, item.json});
  for (const Case& item : corpus.on_demand) listed.insert(item.json);
  Problems problems;
  for (const char* name : {"valid", "invalid", "either", "on-demand"}) {
    if (!std::filesystem::is_directory(corpus.folder / name)) continue;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(corpus.folder / name)) {
      // File managers leave hidden files of their own.
      const bool hidden = entry.path().filename().string().starts_with('.');
      if (hidden || entry.is_directory() || listed.contains(entry.path())) continue;
      problems.push_back(printable(entry.path().string()) + ": the manifest does not list it");
    }
  }
  std::ranges::sort(problems);
  return problems;
}

}  // namespace

Problems verify(const Case& item, bool has_file) {
  Problems problems;
  if (has_file) verify_checksum(item.file, item.sha256, problems);
  verify_checksum(item.json, item.json_sha256, problems);
  return problems;
}

Problems verify(const Corpus& corpus) {
  Problems problems;
  const auto add = [&](const Problems& more) {
    problems.insert(problems.end(), more.begin(), more.end());
  };
  for (const Case& item : corpus.cases) add(verify(item, true));
  for (const Case& item : corpus.on_demand) add(verify(item, false));
  add(unlisted_files(corpus));
  return problems;
}

}  // namespace ptspec::corpus
