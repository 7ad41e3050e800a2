#pragma once

#include <filesystem>
#include <optional>

namespace ptspec::corpus {

// The folder of the running executable, with symbolic links followed. Empty if it is unknown.
std::filesystem::path executable_folder();

// The checkout that this program was built from. It need not exist any more.
std::filesystem::path source_folder();

// A file that is installed in share/ptspec, by its place in the checkout. Throws Error::io.
std::filesystem::path shipped_file(const std::filesystem::path& name);

// The Python of the environment that this program is in, if it came from a wheel.
std::optional<std::filesystem::path> python_of_wheel();

}  // namespace ptspec::corpus
