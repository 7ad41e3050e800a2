#include "reference/io/folder.h"

#include <algorithm>
#include <utility>

#include "reference/io/file.h"
#include "reference/support/limits.h"
#include "reference/zip/crc.h"

namespace ptspec {
namespace {

// Open only while it is read: a checkpoint can have more records than a process has descriptors.
class ClosedFileBlob final : public Blob {
 public:
  ClosedFileBlob(std::filesystem::path path, uint64_t size) : path_(std::move(path)), size_(size) {}
  uint64_t size() const override { return size_; }
  void read(uint64_t offset, std::span<char> out) const override {
    open_file(path_)->read(offset, out);
  }

 private:
  std::filesystem::path path_;
  uint64_t size_;
};

// Any project may have a data.pkl, but only torch puts one of these beside it.
bool is_unzipped(const std::filesystem::path& folder) {
  std::error_code failure;
  const auto has = [&](const char* name) { return exists(folder / name, failure); };
  return has("data.pkl") && (has("version") || has(".data/version") || has("byteorder"));
}

}  // namespace

std::filesystem::path find_unzipped(const std::filesystem::path& folder) {
  if (is_unzipped(folder)) return canonical(folder);
  std::error_code failure;
  std::vector<std::filesystem::path> found;
  for (const auto& entry : std::filesystem::directory_iterator(folder, failure)) {
    if (is_unzipped(entry.path())) found.push_back(entry.path());
  }
  if (found.size() == 1) return canonical(found[0]);
  throw Error::io("this is a folder (directory), not a file; name a checkpoint in it");
}

std::vector<Record> folder_members(const std::filesystem::path& folder) {
  std::vector<Record> members;
  try {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      if (!entry.is_regular_file()) continue;
      Record record{
          .name = (folder.filename() / entry.path().lexically_relative(folder)).generic_string(),
          .data = std::make_shared<ClosedFileBlob>(entry.path(), entry.file_size())};
      record.crc = crc_of(*record.data);
      members.push_back(std::move(record));
      check_record_count(members.size());
    }
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error::io("cannot list the folder: " + error.code().message());
  }
  std::sort(members.begin(), members.end(),
            [](const Record& a, const Record& b) { return a.name < b.name; });
  return members;
}

}  // namespace ptspec
