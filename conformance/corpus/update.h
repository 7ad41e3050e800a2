#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>

#include "conformance/corpus/make_case.h"

namespace ptspec::corpus {

// Where a corpus keeps the Python file of a case, from its folder.
inline std::filesystem::path script_path(const Source& source) {
  return std::filesystem::path("sources") / source.script;
}

// A change to a corpus that happens whole at commit(), or not at all. Until then its files wait in
// a hidden folder. Every corpus is written through this. Each function throws Error, or
// filesystem_error for a failed write.
class Update {
 public:
  // `folder` is a corpus, or is new or empty.
  explicit Update(const std::filesystem::path& folder);
  ~Update();
  Update(const Update&) = delete;
  Update& operator=(const Update&) = delete;

  // As it will be. The cases need not be kept in order.
  Corpus& corpus() { return corpus_; }

  // Where to write what will be the corpus's file `name`.
  std::filesystem::path stage(const std::filesystem::path& name);
  void copy(const std::filesystem::path& from, const std::filesystem::path& name);

  // Adds a case with a copy of its file, in place of any of that id. One that has extents is made
  // on demand, and has no file.
  void put(MadeCase made);
  void remove(const std::string& id);

  // Lets commit() overwrite a file that the manifest did not list.
  void allow_replacing(const std::filesystem::path& name) { owned_.insert(name); }

  // Gives the number of files that were written or removed.
  size_t commit();

 private:
  class Lock;

  size_t merge_into_folder();

  std::filesystem::path folder_;
  std::unique_ptr<Lock> lock_;  // Null for a folder that is still to be made.
  std::filesystem::path staging_;
  Corpus corpus_;
  std::set<std::filesystem::path> listed_;  // The files of the cases, before the change.
  std::set<std::filesystem::path> owned_;
};

}  // namespace ptspec::corpus
