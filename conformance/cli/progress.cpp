#include "conformance/cli/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string_view>

#include "reference/support/blob.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"

namespace ptspec::cli {
namespace {

constexpr uint64_t kLongFile = 32 * limits::kMiB;
constexpr std::chrono::milliseconds kRedrawAfter{100};
constexpr const char* kEraseLine = "\x1b[K";

struct ProgressLine {
  std::mutex mutex;
  std::chrono::steady_clock::time_point due;
  uint64_t bytes_read = 0;
  bool wanted = false;
  bool drawn = false;
} progress_line;

}  // namespace

void show_progress(const FileRead& read) {
  if (read.file_size < kLongFile) return;
  const std::scoped_lock lock(progress_line.mutex);
  if (!progress_line.wanted) return;
  // The first reads of a ZIP file are of its end, which says nothing about how far we are.
  progress_line.bytes_read += read.length;
  if (progress_line.bytes_read < kLongFile / 2 || read.length < Blob::kChunk / 16) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < progress_line.due) return;
  progress_line.due = now + kRedrawAfter;
  progress_line.drawn = true;

  const uint64_t percent = (read.offset + read.length) / (read.file_size / 100);
  const std::string line =
      fmt::format("reading {}: {}% of {} MiB{}\r", repr(read.path.filename().string(), 40), percent,
                  read.file_size / limits::kMiB, kEraseLine);
  std::fflush(stdout);
  std::fputs(line.c_str(), stderr);
  // This waits in the buffer, and so erases the line just before the command's next output.
  if (is_terminal(STDOUT_FILENO)) std::fputs(kEraseLine, stdout);
}

bool is_terminal(int descriptor) {
  const char* kind = std::getenv("TERM");
  return isatty(descriptor) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

FileProgress::FileProgress() { progress_line.wanted = is_terminal(STDERR_FILENO); }

void FileProgress::stop() {
  const std::scoped_lock lock(progress_line.mutex);
  progress_line.wanted = false;
  if (progress_line.drawn) std::fputs(kEraseLine, stderr);
  progress_line.drawn = false;
}

}  // namespace ptspec::cli
