#include "reference/io/draft.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <random>

namespace ptspec {
namespace {

// The hidden names of the live drafts, in a form that a signal handler may read.
std::array<std::atomic<const char*>, 64> draft_names;

void exchange_draft_name(const char* old_name, const char* new_name) {
  for (auto& slot : draft_names) {
    const char* expected = old_name;
    if (slot.compare_exchange_strong(expected, new_name)) return;
  }
}

// Unlike canonical(), this also follows a link to a file that does not exist yet.
std::filesystem::path follow_links(std::filesystem::path path) {
  constexpr int kMostLinks = 40;
  for (int hop = 0; hop < kMostLinks; ++hop) {
    std::error_code not_a_link;
    const std::filesystem::path next = std::filesystem::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / next;
  }
  return path;
}

int open_unnamed([[maybe_unused]] const std::filesystem::path& folder) {
#ifdef O_TMPFILE
  if (::access("/proc/self/fd", X_OK) == 0) {  // Its only way to get a name later.
    return ::open((folder / ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  }
#endif
  return -1;
}

}  // namespace

Draft::Draft(const std::filesystem::path& target, Naming naming)
    : given_(target), target_(follow_links(target)) {
  // A rename would get past a file's write protection, which its owner meant.
  if (::access(target_.c_str(), W_OK) != 0 && errno != ENOENT) throw system_error(given_, "write");
  hidden_ =
      target_.parent_path() / fmt::format(".ptspec-{}-{:08x}", ::getpid(), std::random_device{}());

  exchange_draft_name(nullptr, hidden_.c_str());

  int number = naming == Naming::WhenPublished ? open_unnamed(target_.parent_path()) : -1;
  if (number < 0) {
    number = ::open(hidden_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    named_ = true;
  }
  if (number < 0) exchange_draft_name(hidden_.c_str(), nullptr);
  file_.emplace(number, given_, "write");

  struct stat old{};
  if (::stat(target_.c_str(), &old) == 0) ::fchmod(number, old.st_mode & 0777U);
}

Draft::~Draft() {
  if (named_) ::unlink(hidden_.c_str());
  exchange_draft_name(hidden_.c_str(), nullptr);
}

void Draft::publish() {
  if (!named_) {
    const std::string self = fmt::format("/proc/self/fd/{}", file_->number());
    named_ = ::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, hidden_.c_str(), AT_SYMLINK_FOLLOW) == 0;
    if (!named_) throw system_error(given_, "write");
  }
  file_->close();
  if (std::rename(hidden_.c_str(), target_.c_str()) != 0) throw system_error(given_, "write");
  named_ = false;
}

void remove_named_drafts() noexcept {
  for (const auto& slot : draft_names) {
    if (const char* name = slot.load()) ::unlink(name);
  }
}

}  // namespace ptspec
