#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "conformance/corpus/corpus.h"

// Has a user's own Python run the generator. corpus/generator/jobs.py is the other side.
namespace ptspec::golden {

// It saves `expression` or each case of the script at `path`; or it holds the checkpoint at `path`
// against the rows in `answer`.
struct Job {
  corpus::Source source;
  std::string expression;
  std::filesystem::path path;
  std::filesystem::path answer;
};

struct JobResult {
  std::string error;                                                 // Empty if it went well.
  std::vector<std::pair<std::string, std::filesystem::path>> saved;  // Keys, and their NAME.json.
  size_t confirmed_rows = 0;
};

struct PythonRun {
  std::string torch;  // Its version.
  std::string preamble;
  std::vector<JobResult> results;
};

// Its files go in `folder`. Throws Error::usage if that Python cannot run, or has no torch.
PythonRun run_jobs(const std::string& python, const std::vector<Job>& jobs,
                   const std::filesystem::path& folder);

}  // namespace ptspec::golden
