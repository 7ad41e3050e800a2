#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "conformance/corpus/make_case.h"

// A user's checkpoints as cases. Our reader's answer is the expected one.
namespace ptspec::runner {

struct OwnFiles {
  std::vector<corpus::MadeCase> cases;  // A file that our reader rejects is an invalid case.
  size_t ignored = 0;                   // Files in folders that are not checkpoints.
};

// A folder stands for the files in it, at any depth, that our reader reads or whose names end in
// .pt, .pth or .ckpt. A case's id is its path, with %XX for the bytes that a baseline cannot hold.
// Throws Error::usage if there is no answer to judge a reader by.
OwnFiles cases_of_files(const std::vector<std::string>& paths);

}  // namespace ptspec::runner
