#pragma once

#include <filesystem>
#include <string>

#include "conformance/shrink/sample.h"

// A small checkpoint as the three files of a case: itself, its expected values, and its Python.
namespace ptspec::runner {

struct Reproducer {
  explicit Reproducer(const std::filesystem::path& checkpoint);

  // Throws Error::usage if writing would replace `input`, or a .json or .py that is not ours, and
  // Error::io if the folder cannot be written to.
  void check_room(const std::filesystem::path& input) const;

  // Gives the Python. Without a prefix in the profile, the file's name gives it, as in torch.
  std::string write(shrink::Sample sample, const std::string& provenance) const;

  std::filesystem::path file;
  std::filesystem::path json;
  std::filesystem::path python;
};

}  // namespace ptspec::runner
