#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "conformance/corpus/make_case.h"
#include "conformance/golden/python.h"
#include "conformance/runner/adapter/supervisor.h"

// Makes a user's cases from their sources, whether for the first time or again.
namespace ptspec::golden {

struct Recipe {
  corpus::Source source;
  std::string expression;
  std::filesystem::path path;  // Of the checkpoint or the script.
  bool invalid = false;        // The checkpoint is one that a reader must refuse.
};

// A case that has no id yet. A script gives one for each of its keys.
struct NewCase {
  corpus::MadeCase made;
  std::string disagreement;  // How the reference differs from the torch that saved it, if it does.
};

struct Made {
  std::vector<NewCase> cases;
  std::string error;  // If the source is at fault: one line that names it.
};

// The files of the cases last as long as this does.
class Maker {
 public:
  // With a Python, its torch also confirms the answers for checkpoints. Without one, expressions
  // run in $PTSPEC_PYTHON, the Python that installed the wheel, or python3.
  explicit Maker(std::optional<std::string> python) : python_(std::move(python)) {}

  // One result for each recipe. Throws for what is not the fault of a source.
  std::vector<Made> make(const std::vector<Recipe>& recipes);

  // Notes in a corpus the vocabulary, and the torch that has saved its cases.
  void describe(corpus::Corpus& corpus) const;

  const std::string& torch() const { return run_.torch; }  // Empty if none has run.

 private:
  Made make_without_torch(const Recipe& recipe, size_t number);
  std::optional<Job> job_for(const Recipe& recipe, Made& made, size_t number) const;

  std::optional<std::string> python_;
  runner::ScratchFolder scratch_;
  PythonRun run_;
  bool has_saved_ = false;
};

}  // namespace ptspec::golden
