#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// Makes what adapters say about like failures read alike.
namespace ptspec::runner {

// The line that tells the cause, less the file names and the numbers that vary from case to case.
std::string gist(std::string_view message);

std::string without_folder(std::string message, const std::filesystem::path& folder);

}  // namespace ptspec::runner
