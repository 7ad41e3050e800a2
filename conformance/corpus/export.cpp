#include "conformance/corpus/export.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "conformance/corpus/verify.h"
#include "reference/io/file.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::corpus {
namespace {

namespace fs = std::filesystem;

nlohmann::ordered_json parse_file(const fs::path& path) {
  return nlohmann::ordered_json::parse(open_file(path)->read_all());
}

// A folder beside the destination, which takes its name at commit() and is otherwise removed.
class StagedFolder {
 public:
  explicit StagedFolder(const fs::path& destination)
      : destination_(fs::weakly_canonical(fs::absolute(destination / "x")).parent_path()),
        path_(destination_.parent_path() / fmt::format(".ptspec-export-{}", getpid())) {
    if (fs::exists(destination_) &&
        !(fs::is_directory(destination_) && fs::is_empty(destination_))) {
      throw Error::usage(printable(destination.string()) + " exists; give a new or empty folder");
    }
    fs::create_directories(path_);
  }
  ~StagedFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;

  fs::path place(const fs::path& name) const {
    fs::create_directories((path_ / name).parent_path());
    return path_ / name;
  }

  // A folder that exists keeps its identity: it may be somebody's working folder.
  void commit() const {
    if (!fs::exists(destination_)) {
      fs::rename(path_, destination_);
      return;
    }
    const std::vector<fs::path> entries(fs::directory_iterator(path_), {});
    for (const fs::path& entry : entries) fs::rename(entry, destination_ / entry.filename());
  }

 private:
  fs::path destination_;
  fs::path path_;
};

void make_large_file(const Case& item, const fs::path& path) {
  OutputFile file(path);
  uint64_t written = 0;
  const auto answer = parse_file(item.json);
  for (const auto& extent : answer.at("extents")) {
    const uint64_t offset = extent.at("offset");
    const auto bytes = from_hex(extent.at("hex").get<std::string>());
    if (!bytes || offset < written || offset > item.size || bytes->size() > item.size - offset) {
      throw Error::io(printable(item.json.string()) + ": an extent is malformed or out of place");
    }
    file.skip(offset - written);
    file.write(*bytes);
    written = offset + bytes->size();
  }
  file.skip(item.size - written);
  file.commit();
}

void require_intact(const Case& item, bool has_file) {
  const std::vector<std::string> problems = verify(item, has_file);
  if (!problems.empty()) throw Error::io(problems[0] + "; see 'ptspec corpus verify'");
}

std::string manifest_of(const Corpus& corpus, const std::set<std::string>& ids, Large large) {
  auto manifest = parse_file(corpus.folder / "manifest.json");
  for (const char* list : {"cases", "on_demand"}) {
    std::erase_if(manifest.at(list).get_ref<nlohmann::ordered_json::array_t&>(),
                  [&](const auto& entry) { return !ids.contains(entry.at("id")); });
  }
  if (large == Large::Make) {
    auto& cases = manifest["cases"].get_ref<nlohmann::ordered_json::array_t&>();
    cases.insert(cases.end(), manifest["on_demand"].begin(), manifest["on_demand"].end());
    std::ranges::sort(cases, {}, [](const auto& entry) { return std::string(entry.at("id")); });
    manifest["on_demand"].clear();
  }
  return manifest.dump(1, ' ', true) + "\n";
}

void fill(const StagedFolder& staged, const Corpus& corpus, const std::set<std::string>& ids,
          Large large) {
  for (const Case& item : corpus.cases) {
    if (!ids.contains(item.id)) continue;
    require_intact(item, true);
    fs::copy_file(item.file, staged.place(item.id + ".pt"));
    fs::copy_file(item.json, staged.place(item.id + ".json"));
  }
  for (const Case& item : corpus.on_demand) {
    if (!ids.contains(item.id)) continue;
    require_intact(item, false);
    if (large == Large::Make) make_large_file(item, staged.place(item.id + ".pt"));
    const fs::path kept = "on-demand" / item.json.filename();
    fs::copy_file(item.json,
                  staged.place(large == Large::Make ? fs::path(item.id + ".json") : kept));
  }
  for (const char* name : {"README.md", "LICENSE", "manifest.schema.json", "case.schema.json"}) {
    if (fs::exists(corpus.folder / name)) fs::copy_file(corpus.folder / name, staged.place(name));
  }
  write_file(staged.place("manifest.json"), manifest_of(corpus, ids, large));
}

}  // namespace

void export_to(const Corpus& corpus, const std::vector<std::string>& ids, Large large,
               const fs::path& folder) {
  try {
    const StagedFolder staged(folder);
    fill(staged, corpus, {ids.begin(), ids.end()}, large);
    staged.commit();
  } catch (const fs::filesystem_error& error) {
    throw Error::io(
        fmt::format("cannot export to {}: {}", printable(folder.string()), error.code().message()));
  }
}

}  // namespace ptspec::corpus
