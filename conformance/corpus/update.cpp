#include "conformance/corpus/update.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ranges>
#include <utility>
#include <vector>

#include "conformance/corpus/manifest.h"
#include "conformance/trace/locate.h"
#include "reference/io/file.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::corpus {
namespace {

namespace fs = std::filesystem;

constexpr const char* kManifest = "manifest.json";

std::set<fs::path> files_listed_by(const Corpus& corpus) {
  std::set<fs::path> names;
  for (const Case& item : corpus.cases) {
    names.insert({item.id + ".pt", item.id + ".json"});
    if (item.source && !item.source->script.empty()) names.insert(script_path(*item.source));
  }
  for (const Case& item : corpus.on_demand) {
    names.insert("on-demand" / fs::path(item.id + ".json").filename());
  }
  return names;
}

bool holds_only_hidden_files(const fs::path& folder) {
  return std::all_of(fs::directory_iterator(folder), {}, [](const fs::directory_entry& entry) {
    return entry.path().filename().string().starts_with('.');
  });
}

// Renames that are undone, last first, unless keep() is reached.
class Renames {
 public:
  Renames() = default;
  Renames(const Renames&) = delete;
  Renames& operator=(const Renames&) = delete;
  ~Renames() {
    std::error_code ignored;
    for (const auto& [from, to] : std::views::reverse(done_)) fs::rename(to, from, ignored);
    for (const fs::path& folder : std::views::reverse(made_)) fs::remove(folder, ignored);
  }

  void rename(const fs::path& from, const fs::path& to) {
    make_folder(to.parent_path());
    fs::rename(from, to);
    done_.emplace_back(from, to);
  }

  void keep() {
    done_.clear();
    made_.clear();
  }

 private:
  void make_folder(const fs::path& folder) {
    if (fs::exists(folder)) return;
    make_folder(folder.parent_path());
    fs::create_directory(folder);
    made_.push_back(folder);
  }

  std::vector<std::pair<fs::path, fs::path>> done_;
  std::vector<fs::path> made_;
};

}  // namespace

// Two changes at once would each write a manifest without the other's cases.
class Update::Lock {
 public:
  explicit Lock(const fs::path& folder) : fd_(::open(folder.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (flock(fd_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
    close(fd_);
    throw Error::io("another ptspec is changing " + printable(folder.string()) + "; try again");
  }
  ~Lock() { close(fd_); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  int fd_;
};

Update::Update(const fs::path& folder) : owned_{kManifest} {
  if (folder.empty()) throw Error::usage("the folder's name is empty");
  folder_ = fs::weakly_canonical(fs::absolute(folder / "x")).parent_path();
  corpus_.folder = folder;
  if (fs::exists(folder_)) {
    lock_ = std::make_unique<Lock>(folder_);
    if (fs::exists(folder_ / kManifest)) {
      corpus_ = open(folder);
    } else if (!fs::is_directory(folder_) || !holds_only_hidden_files(folder_)) {
      throw Error::usage(printable(folder.string()) +
                         " exists and is not a corpus; give a corpus, or a new or empty folder");
    }
    // The lock is held, so one that is there already is that of a run that was killed.
    staging_ = folder_ / ".ptspec-update";
    fs::remove_all(staging_);
  } else {
    fs::path nearest = folder_;
    while (!fs::exists(nearest)) nearest = nearest.parent_path();
    staging_ = nearest / fmt::format(".ptspec-update-{}", getpid());
  }
  listed_ = files_listed_by(corpus_);
  fs::create_directories(staging_ / "new");
}

Update::~Update() {
  std::error_code ignored;
  fs::remove_all(staging_, ignored);
}

fs::path Update::stage(const fs::path& name) {
  fs::path path = staging_ / "new" / name;
  fs::create_directories(path.parent_path());
  return path;
}

void Update::copy(const fs::path& from, const fs::path& name) {
  const fs::path to = stage(name);
  fs::copy_file(from, to, fs::copy_options::overwrite_existing);
  fs::permissions(to, fs::perms::owner_write, fs::perm_options::add);
}

void Update::put(MadeCase made) {
  const std::string id = made.item.id;
  remove(id);
  const bool on_demand = !made.answer.extents.empty() || made.item.series;
  if (!on_demand) copy(made.item.file, id + ".pt");
  const fs::path json = id + ".json";
  write_case_json(made, stage(on_demand ? "on-demand" / json.filename() : json));
  (on_demand ? corpus_.on_demand : corpus_.cases).push_back(std::move(made.item));
}

void Update::remove(const std::string& id) {
  for (std::vector<Case>* list : {&corpus_.cases, &corpus_.on_demand}) {
    std::erase_if(*list, [&](const Case& item) { return item.id == id; });
  }
}

size_t Update::commit() {
  std::ranges::sort(corpus_.cases, {}, &Case::id);
  std::ranges::sort(corpus_.on_demand, {}, &Case::id);
  write_file(stage(kManifest), manifest_text(corpus_));
  // A folder that exists keeps its identity: it may be somebody's working folder.
  if (lock_) return merge_into_folder();
  const auto count = std::count_if(fs::recursive_directory_iterator(staging_ / "new"), {},
                                   [](const auto& entry) { return entry.is_regular_file(); });
  Renames renames;
  renames.rename(staging_ / "new", folder_);
  renames.keep();
  return static_cast<size_t>(count);
}

size_t Update::merge_into_folder() {
  const fs::path fresh = staging_ / "new";
  std::vector<fs::path> changed;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(fresh)) {
    if (!entry.is_regular_file()) continue;
    const fs::path name = entry.path().lexically_relative(fresh);
    if (fs::exists(folder_ / name)) {
      if (!trace::first_differing_offset(*open_file(entry.path()), *open_file(folder_ / name)))
        continue;
      if (!listed_.contains(name) && !owned_.contains(name)) {
        throw Error::usage(printable((corpus_.folder / name).string()) +
                           " is in the way: the manifest does not list it, so it is not replaced");
      }
    }
    changed.push_back(name);
  }

  // The manifest changes in one step, when all that it lists is there.
  Renames renames;
  for (const fs::path& name : changed) {
    if (name == kManifest) continue;
    if (fs::exists(folder_ / name)) renames.rename(folder_ / name, staging_ / "old" / name);
    renames.rename(fresh / name, folder_ / name);
  }
  if (std::ranges::count(changed, kManifest) != 0)
    fs::rename(fresh / kManifest, folder_ / kManifest);
  renames.keep();

  const std::set<fs::path> kept = files_listed_by(corpus_);
  for (const fs::path& name : listed_) {
    if (!kept.contains(name) && fs::remove(folder_ / name)) changed.push_back(name);
  }
  return changed.size();
}

}  // namespace ptspec::corpus
