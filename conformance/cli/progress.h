#pragma once

#include "reference/io/progress.h"

namespace ptspec::cli {

// Whether the descriptor is a terminal that understands escape sequences.
bool is_terminal(int descriptor);

// The watcher to give to whatever opens a file for a command.
void show_progress(const FileRead& read);

// While it lives, one line of standard error says how far a long file has been read. It does
// nothing unless standard error is a terminal.
class FileProgress {
 public:
  FileProgress();
  ~FileProgress() { stop(); }
  FileProgress(const FileProgress&) = delete;
  FileProgress& operator=(const FileProgress&) = delete;

  // Erases the line, and draws no more.
  static void stop();
};

}  // namespace ptspec::cli
